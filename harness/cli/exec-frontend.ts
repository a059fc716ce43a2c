// How a run of attached commands meets the user: it reports on stderr, and leaves signals and the exit code to them.
import { createExecReporters } from '../reporters/index.js'
import { isInterrupt, PASSED_ON } from '../trial/command/interrupts.js'
import { execExitCode, signalOf } from '../verdict/exit-code.js'
import type { Frontend } from './reported-run.js'

export const EXEC_FRONTEND: Frontend = {
  createReporters: createExecReporters,
  options: { handleSigusr1: false, recordIsOptional: true },
  async withSignals(work) {
    // An interrupt only keeps further trials from starting. No number of signals ends us while the command still runs.
    const controller = new AbortController()
    for (const name of PASSED_ON) process.on(name, () => isInterrupt(name) && controller.abort(name))
    const result = await work(controller.signal)
    return execExitCode(result, signalOf(controller.signal))
  },
}
