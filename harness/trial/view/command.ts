// Runs a command cell in a view of the project.
import type { Host } from '../../host/host.js'
import type { TrialResult } from '../../model/trial.js'
import { isInsideItself } from '../command/environment.js'
import { type RanTest, testsIn } from '../command/tests.js'
import { type CommandRequest, runCommandTrial } from '../command/trial.js'
import { foldersAround } from './around.js'
import { withRealPaths } from './copies.js'
import type { Edit } from './edits.js'
import { replaceStrings } from './strings.js'
import { openView, type View } from './view.js'

/** For a command that is not attached. */
export interface ViewOptions {
  edits?: Edit[]
  /** Hears which test files it ran. */
  onTests?: (tests: RanTest[]) => void
}

type ViewAttempt = CommandRequest & ViewOptions & { onView?: (view: View) => void }

/** An attached command, as under a plain `exec`, runs as the shell would run it, in the project itself. */
export async function runCommandInView(host: Host, attempt: ViewAttempt, trial: number): Promise<TrialResult> {
  const { cell, folder } = attempt
  const { attached, inView } = attempt.command
  if ((attached && !inView) || isInsideItself(cell, attempt.command)) return runCommandTrial(host, attempt, trial)
  const view = openView({ around: foldersAround(cell), folder, edits: attempt.edits })
  const { overlay, place, placeIn, close } = view
  const start: Host['start'] = (launch, listener) => {
    const env = replaceStrings({ ...launch.env }, placeIn)
    const processes = host.start({ ...launch, env, ...(overlay && { overlay }) }, listener)
    // A daemon must not outlive its view: it would go on serving files that are gone.
    return { ...processes, release: () => processes.kill() }
  }
  const command = { ...attempt.command, argv: attempt.command.argv.map(placeIn) }
  const placed = { ...cell, command, workload: { ...cell.workload, file: place(cell.workload.file) } }
  try {
    attempt.onView?.(view)
    const result = await runCommandTrial({ ...host, start }, { ...attempt, cell: placed, command }, trial)
    attempt.onTests?.(withRealPaths(testsIn(folder)))
    return withRealPaths(result)
  } finally {
    close()
  }
}
