// Our folders in the temporary folder. Only their owner can enter them, and they go however this process ends.
import { type ChildProcess, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'

export const TEMPORARY_PREFIX = 'isomatrix-'

// A remover waits until its input closes, and then removes each path that starts with its argument. A cell may still
// be dying then, so it looks again. A shell starts much sooner than Node.
const IN_SHELL = 'read _; for _ in 1 2 3; do set -- "$0"*; [ -e "$1" ] || exit; rm -rf "$@"; sleep 1; done'
const IN_NODE = `process.stdin.resume().on('close', () => {
  const start = process.argv[1], parent = path.dirname(start)
  for (const each of fs.readdirSync(parent).map((name) => path.join(parent, name)))
    if (each.startsWith(start)) fs.rmSync(each, { recursive: true, force: true, maxRetries: 10 })
})`

const mark = randomBytes(4).toString('hex')
/** By the start of their paths, since the temporary folder can change. */
const removers = new Map<string, ChildProcess>()
const users = new Set<string | symbol>()

/** One that `isKept` outlives this process. For any other, call `releaseTemporary` once it is removed. */
export function createTemporary(isKept = false): string {
  const start = join(realpathSync.native(tmpdir()), TEMPORARY_PREFIX + (isKept ? '' : mark))
  if (isKept) return mkdtempSync(start)
  if (!removers.has(start)) removers.set(start, startRemover(start))
  const folder = mkdtempSync(start)
  users.add(folder)
  return folder
}

/** Keeps the removers between one folder and the next, until the returned function is called. */
export function retainRemovers(): () => void {
  const user = Symbol()
  users.add(user)
  return () => releaseTemporary(user)
}

export function releaseTemporary(user: string | symbol): void {
  if (!users.delete(user) || users.size > 0) return
  for (const remover of removers.values()) if (remover.pid !== undefined) remover.kill('SIGKILL')
  removers.clear()
}

function startRemover(start: string): ChildProcess {
  const hasShell = process.platform !== 'win32' && existsSync('/bin/sh')
  const [program, words] = hasShell ? ['/bin/sh', ['-c', IN_SHELL]] : [process.execPath, ['-e', IN_NODE]]
  const options = { env: { ...process.env, NODE_OPTIONS: '' }, cwd: dirname(start), detached: true, windowsHide: true }
  const remover = spawn(program, [...words, start], { ...options, stdio: ['pipe', 'ignore', 'ignore'] })
  remover.on('error', () => {}).unref()
  return remover
}
