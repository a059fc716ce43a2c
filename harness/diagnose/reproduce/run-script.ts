import { mergeEnvironments, temporaryFolderVariables } from '../../host/environment.js'
import { openHost } from '../../host/open.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import type { Runtime } from '../../model/cell.js'
import { givenChosenCode, killerOf } from '../../model/ending.js'
import { HarnessError } from '../../model/errors.js'
import type { Stack } from '../../model/stack.js'
import { removeArea } from '../../trial/area.js'
import { runCommand } from '../../trial/command.js'
import { describeStacks } from '../../trial/stacks.js'
import { createTemporary } from '../../trial/temporary.js'
import { Observations } from '../../verdict/observations.js'
import { type Tree, writeTree } from './file-tree.js'

export interface ScriptRun {
  exitCode: number | null
  signal: string | null
  timedOut: boolean
  /** Of its crash, or of its threads at the timeout. */
  stacks: Stack[]
  /** Head and tail, marked where cut. */
  stdout: string
  stderr: string
}

export interface ScriptOptions {
  runtime: Runtime
  env: Record<string, string>
  timeoutMs: number
  signal: AbortSignal
}

/** Runs a script as its reader would: on the plain runtime, in an empty folder that has only what it `needs`. */
export async function runScript(script: string, needs: Tree, options: ScriptOptions): Promise<ScriptRun> {
  const { runtime, timeoutMs, signal } = options
  const adapter = adapterOf(runtime)
  signal.throwIfAborted()
  const cwd = createTemporary()
  const host = openHost()
  try {
    await writeTree(cwd, { ...needs, 'reproduction.cjs': script })
    const env = mergeEnvironments(process.env, adapter.env, options.env, temporaryFolderVariables(cwd))
    const limits = { timeoutMs, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false }
    const facts = new Observations(adapter)
    await runCommand(
      host,
      { argv: [runtime.path, ...adapter.scriptFlags, 'reproduction.cjs'], env, cwd, limits, linksToProject: true },
      signal,
      facts,
    )
    const { mainExit, stop, stdout, stderr, harnessErrors } = facts
    if (harnessErrors[0] !== undefined) throw new HarnessError(harnessErrors[0])
    const ending = {
      exitCode: mainExit?.exitCode ?? null,
      signal: mainExit ? killerOf(givenChosenCode(mainExit, null)) : null,
    }
    return {
      ...ending,
      timedOut: stop?.reason === 'timeout',
      stacks: await describeStacks(facts, null),
      stdout,
      stderr,
    }
  } finally {
    await host.close()
    removeArea(cwd)
  }
}
