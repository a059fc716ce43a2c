// A trial whose subject is a command. It is judged by its processes alone.
import type { Host } from '../host/host.js'
import type { Limits } from '../model/cell.js'
import type { Fault } from '../model/trial.js'
import { commandFaults } from '../verdict/command.js'
import { ProcessFacts } from '../verdict/process-facts.js'
import { createArea, removeArea } from './area.js'
import { supervise } from './supervisor/supervise.js'

export interface Command {
  /** The program's path, then its arguments. */
  argv: string[]
  /** Its whole environment. */
  env: Record<string, string>
  cwd: string
  limits: Limits
}

export interface CommandResult {
  facts: ProcessFacts
  /** The gravest first. None means that it passed. */
  faults: Fault[]
}

/** Runs a command until none of its processes is left. Rejects with the signal's reason if it was aborted. */
export async function runCommand(host: Host, command: Command, signal?: AbortSignal): Promise<CommandResult> {
  signal?.throwIfAborted()
  const { limits, ...start } = command
  const facts = new ProcessFacts()
  const folder = createArea()
  try {
    const launch = { ...start, folder, coreDumps: limits.coreDumps, fixedAddresses: false }
    await supervise(host, { launch, folder, limits, signal }, facts)
  } finally {
    removeArea(folder)
  }
  signal?.throwIfAborted()
  return { facts, faults: commandFaults(limits, facts) }
}
