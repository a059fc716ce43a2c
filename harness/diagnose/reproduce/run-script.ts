import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Tree, writeTree } from './file-tree.js'

export interface ScriptRun {
  exitCode: number | null
  signal: string | null
  timedOut: boolean
  /** The tails. */
  stdout: string
  stderr: string
}

export interface ScriptOptions {
  node: string
  env: Record<string, string>
  timeoutMs: number
  signal: AbortSignal
}

const TAIL = 64 * 1024
/** The background shell kills the group when descriptor 3 closes, which it also does if isomatrix is killed. */
const GUARDED = 'ulimit -c 0; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'

/** Runs a script as its reader would: with plain Node, in an empty folder that has only what it `needs`. */
export async function runScript(script: string, needs: Tree, options: ScriptOptions): Promise<ScriptRun> {
  options.signal.throwIfAborted()
  const folder = await mkdtemp(join(tmpdir(), 'isomatrix-reproduction-'))
  try {
    await writeTree(folder, { ...needs, 'reproduction.cjs': script })
    return await runInGroup(folder, options)
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

async function runInGroup(folder: string, { node, env, timeoutMs, signal }: ScriptOptions): Promise<ScriptRun> {
  const hasGroups = process.platform !== 'win32'
  // The variables are set after the shell has started, since it crashes if ThreadSanitizer is preloaded into it.
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  const guard = ['/bin/sh', '-c', GUARDED, 'sh', ...(variables.length > 0 ? ['env', ...variables] : [])]
  const [command = node, ...args] = [...(hasGroups ? guard : []), node, 'reproduction.cjs']
  const child = spawn(command, args, {
    cwd: folder,
    env: { ...process.env, ...(hasGroups ? {} : env), TMPDIR: folder },
    detached: hasGroups,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  })
  const [stdout, stderr] = [tailOf(child.stdout), tailOf(child.stderr)]
  const closed = new Promise((resolve) => child.once('close', resolve))
  const kill = () => {
    try {
      if (child.pid !== undefined) process.kill(hasGroups ? -child.pid : child.pid, 'SIGKILL')
    } catch {
      // The group is gone already.
    }
  }
  let timedOut = false
  const timer = setTimeout(() => {
    timedOut = true
    kill()
  }, timeoutMs)
  signal.addEventListener('abort', kill)
  if (signal.aborted) kill()
  try {
    await once(child, 'exit')
    clearTimeout(timer)
    kill()
    // A process that left the group can hold the pipes open for ever.
    await Promise.race([closed, sleep(1000, null, { ref: false })])
    signal.throwIfAborted()
    return { exitCode: child.exitCode, signal: child.signalCode, timedOut, stdout: stdout(), stderr: stderr() }
  } finally {
    clearTimeout(timer)
    signal.removeEventListener('abort', kill)
    for (const stream of child.stdio) stream?.destroy()
  }
}

function tailOf(stream: Readable | null): () => string {
  let text = ''
  stream?.setEncoding('utf8').on('data', (chunk: string) => {
    text = (text + chunk).slice(-TAIL)
  })
  return () => text
}
