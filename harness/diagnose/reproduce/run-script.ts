import { readlinkSync, symlinkSync, unlinkSync } from 'node:fs'
import { mergeEnvironments, temporaryFolderVariables } from '../../host/environment.js'
import { openHost } from '../../host/open.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import type { Runtime } from '../../model/cell.js'
import { givenChosenCode, killerOf } from '../../model/ending.js'
import { HarnessError } from '../../model/errors.js'
import type { Stack } from '../../model/stack.js'
import { createArea, filesBelow, removeArea } from '../../trial/area.js'
import { describeStacks } from '../../trial/stacks.js'
import { supervise } from '../../trial/supervisor/supervise.js'
import { createTemporary } from '../../trial/temporary.js'
import { withRealPaths } from '../../trial/view/copies.js'
import { usersFolderOf } from '../../trial/view/projects.js'
import type { View } from '../../trial/view/view.js'
import { NO_VIEW, openView } from '../../trial/view/view.js'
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
  const folder = createArea()
  let view = NO_VIEW
  try {
    await writeTree(cwd, { ...needs, 'reproduction.cjs': script })
    const env = mergeEnvironments(process.env, adapter.env, options.env, temporaryFolderVariables(cwd))
    const limits = { timeoutMs, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false }
    const facts = new Observations(adapter)
    // What it needs lies in the user's project, so the links are made to lead into a view.
    const links = filesBelow(cwd, (entry) => entry.isSymbolicLink())
    const around = [process.cwd(), ...links.map((link) => readlinkSync(link)).flatMap(usersFolderOf)]
    view = openView({ around, folder, shared: [cwd] })
    for (const link of links) leadInto(view, link)
    const argv = [runtime.path, ...adapter.scriptFlags, 'reproduction.cjs']
    const overlay = view.overlay && { overlay: view.overlay }
    const launch = { argv, env, cwd, ...overlay, folder, coreDumps: false, fixedAddresses: false }
    await supervise(host, { launch, folder, limits, signal }, facts)
    signal.throwIfAborted()
    withRealPaths(facts)
    const { mainExit, stop, stdout, stderr, harnessErrors } = facts
    if (harnessErrors[0] !== undefined) throw new HarnessError(harnessErrors[0])
    return {
      exitCode: mainExit?.exitCode ?? null,
      signal: mainExit ? killerOf(givenChosenCode(mainExit, null)) : null,
      timedOut: stop?.reason === 'timeout',
      stacks: await describeStacks(facts, null),
      stdout,
      stderr,
    }
  } finally {
    view.close()
    await host.close()
    removeArea(folder)
    removeArea(cwd)
  }
}

function leadInto(view: View, link: string): void {
  const target = readlinkSync(link)
  const placed = view.place(target)
  if (placed === target) return
  unlinkSync(link)
  symlinkSync(placed, link, 'junction')
}
