// One trial of a cell whose subject is a command.

import type { Addition, Host } from '../../host/host.js'
import { findCommand, whyNoProgram } from '../../host/programs.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import type { Cell, CellCommand } from '../../model/cell.js'
import type { Waiting } from '../../model/events.js'
import { withNotices } from '../../model/notices.js'
import type { TrialResult } from '../../model/trial.js'
import { commandFaults, excuseOwnAborts, leftBehind, narrowToFault } from '../../verdict/command.js'
import { confirmQuits, unseenEndings } from '../../verdict/command-endings.js'
import { interruptedMessage } from '../../verdict/command-hangs.js'
import { NO_BASELINE } from '../../verdict/establish-baseline.js'
import { instrumentFaults } from '../../verdict/evidence.js'
import { cellFault } from '../../verdict/fault.js'
import { loadFaults, loadNotices } from '../../verdict/loads.js'
import { Observations } from '../../verdict/observations.js'
import { placeFaults } from '../../verdict/struck-process.js'
import { judgeTrial, unstarted } from '../../verdict/trial.js'
import { withCommandLoads } from '../failed-loads/explain.js'
import { describeHolders } from '../holders.js'
import { attachInstruments, collectEvidence } from '../instruments/table.js'
import type { LaunchRequest } from '../launch.js'
import { gatherLoads, watchLoads } from '../loads.js'
import { describeStacks } from '../stacks.js'
import { supervise } from '../supervisor/supervise.js'
import { unmadeChecks } from '../unmade-checks.js'
import { commandEnvironment, isInsideItself } from './environment.js'
import { addNotes, jsThreadsIn, sparingPermissions, startNotes, takesNotes } from './notes.js'
import { outputFileFor, showOutput, stressAdditions, stressNotices, unawaitedIn, whyUnstressed } from './stress.js'
import { inTheirTestFiles } from './tests.js'
import { unwatchedNotices } from './unwatched.js'
import { CommandWatch } from './watch.js'

export interface CommandRequest extends Omit<LaunchRequest, 'bundle' | 'spec'> {
  cell: Cell
  command: CellCommand
  onWaiting?: (waiting: Waiting) => void
  additions?: Addition[]
  /** Gets the observations, which are complete when the trial has ended. */
  onSeen?: (seen: Observations) => void
}

/** Rejects with the signal's reason if it was aborted. */
export async function runCommandTrial(host: Host, attempt: CommandRequest, trial: number): Promise<TrialResult> {
  const { cell, command, folder, signal, onWaiting: tell = () => {} } = attempt
  const { limits } = cell
  signal?.throwIfAborted()
  if (isInsideItself(cell, command)) return unstarted(cell, trial, 'This run was started by the same command.')
  const cwd = cell.workload.file
  const { env, path } = commandEnvironment(cell, command, folder, attempt.env)
  const [name = ''] = command.argv
  const program = findCommand(name, cwd, path)
  if (program === null) return unstarted(cell, trial, cellFault('harness-error', whyNoProgram(name, cwd)))

  const { argv, attached = false, unattended } = command
  const setup = await attachInstruments(cell, env, folder, [
    ...watchLoads(cell, folder),
    ...startNotes(env, folder),
    ...stressAdditions(cell, trial),
    ...(attempt.additions ?? []),
  ])
  const launch = {
    ...{ argv, program, attached, cwd },
    ...sparingPermissions(setup, argv, env),
    folder: attempt.keep ? null : folder,
    coreDumps: limits.coreDumps,
    ...outputFileFor(command, folder),
    listsAddons: true,
  }
  const seen = new Observations(adapterOf(cell.runtime))
  attempt.onSeen?.(seen)
  signal?.throwIfAborted()
  const jsThreads = (): number[] => jsThreadsIn(folder)
  const watch = new CommandWatch(host.inspector, seen, { folder, attached, unattended, jsThreads, tell })
  // An attached command gets the user's signals itself, and decides whether to end.
  await supervise(host, { launch, folder, limits, signal: attached ? undefined : signal, command: watch }, seen)
  watch.close()
  // Ctrl-C can end a new warden before it has started the command.
  if (seen.stop?.reason === 'aborted' || (seen.mainPid === null && signal?.aborted)) throw signal?.reason

  addNotes(seen, folder)
  await describeHolders(seen)
  if (seen.interrupt) seen.skipped = interruptedMessage(seen)
  narrowToFault(seen)
  const ownAborts = excuseOwnAborts(seen)
  const evidence = await collectEvidence(cell, folder, seen)
  const loads = gatherLoads(cell, seen, folder)
  const reported = instrumentFaults(evidence)
  confirmQuits(seen, reported)
  const own = withCommandLoads(seen, commandFaults(limits, seen))
  const faults = [...reported, ...own.faults, ...loadFaults(cell, seen, loads)]
  // Only now, since a command that failed has its own say.
  if (faults.length === 0) seen.skipped ??= whyUnstressed(command, seen, folder)
  const gathered = {
    ...{ seen, evidence, baseline: NO_BASELINE, differences: [], artifacts: [] },
    stacks: await describeStacks(seen, null),
    ...withNotices({ notices: [] }, [
      ...unmadeChecks(cell, seen),
      ...unwatchedNotices(cell, seen, folder, takesNotes(env)),
      ...stressNotices(cell, seen, folder, takesNotes(env)),
      ...loadNotices(cell, loads),
      ...ownAborts,
      ...own.notices,
      ...unseenEndings(seen),
      ...leftBehind(seen, attached && !command.inView),
    ]),
  }
  const { faults: placed, ...place } = inTheirTestFiles(placeFaults(seen, faults, cwd), evidence, folder, cwd)
  const result = { ...judgeTrial(cell, trial, gathered, placed), ...place, ...unawaitedIn(seen.threads, folder, cwd) }
  if (result.outcome !== 'passed') await showOutput(launch)
  return result
}
