// A trial whose subject is a command. It is judged by its processes alone.
import { readlinkSync, symlinkSync, unlinkSync } from 'node:fs'
import type { Host } from '../host/host.js'
import type { Limits } from '../model/cell.js'
import type { Fault } from '../model/trial.js'
import { commandFaults } from '../verdict/command.js'
import { ProcessFacts } from '../verdict/process-facts.js'
import { createArea, filesBelow, removeArea } from './area.js'
import { supervise } from './supervisor/supervise.js'
import { withRealPaths } from './view/copies.js'
import { usersFolderOf } from './view/projects.js'
import { NO_VIEW, openView, type View } from './view/view.js'

export interface Command {
  /** The program's path, then its arguments. */
  argv: string[]
  /** Its whole environment. */
  env: Record<string, string>
  cwd: string
  /** Set if `cwd` is a throwaway folder with links into the user's project. They are made to lead into a view. */
  linksToProject?: boolean
  limits: Limits
}

export interface CommandResult {
  facts: ProcessFacts
  /** The gravest first. None means that it passed. */
  faults: Fault[]
}

/** Runs a command until none of its processes is left. Rejects with the signal's reason if it was aborted. */
export async function runCommand(
  host: Host,
  command: Command,
  signal?: AbortSignal,
  facts = new ProcessFacts(),
): Promise<CommandResult> {
  signal?.throwIfAborted()
  const { limits, linksToProject, ...start } = command
  const folder = createArea()
  let view = NO_VIEW
  try {
    if (linksToProject) {
      const links = filesBelow(start.cwd, (entry) => entry.isSymbolicLink())
      const around = [process.cwd(), ...links.map((link) => readlinkSync(link)).flatMap(usersFolderOf)]
      view = openView({ around, folder, shared: [start.cwd] })
      for (const link of links) leadInto(view, link)
    }
    const overlay = view.overlay && { overlay: view.overlay }
    const launch = { ...start, ...overlay, folder, coreDumps: limits.coreDumps, fixedAddresses: false }
    await supervise(host, { launch, folder, limits, signal }, facts)
    withRealPaths(facts)
  } finally {
    view.close()
    removeArea(folder)
  }
  signal?.throwIfAborted()
  return { facts, faults: commandFaults(limits, facts) }
}

function leadInto(view: View, link: string): void {
  const target = readlinkSync(link)
  const placed = view.place(target)
  if (placed === target) return
  unlinkSync(link)
  symlinkSync(placed, link, 'junction')
}
