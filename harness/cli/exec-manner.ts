// How a run of attached commands meets the user: it reports on stderr, and leaves signals and the exit code to them.
import { createExecReporters } from '../reporters/index.js'
import { INTERRUPTS } from '../trial/command/interrupts.js'
import { execExitCode, signalOf } from '../verdict/exit-code.js'
import type { Manner } from './reported-run.js'

export const EXEC_MANNER: Manner = {
  createReporters: createExecReporters,
  async withSignals(work) {
    // A signal only keeps further trials from starting. No number of them ends us while the command still runs.
    const controller = new AbortController()
    for (const name of INTERRUPTS) process.on(name, () => controller.abort(name))
    const result = await work(controller.signal)
    return execExitCode(result, signalOf(controller.signal))
  },
}
