import { REGISTERS_CLEANUP } from '../../host/runtime/node-symbols.js'
import type { WorkerResult } from '../../model/trial.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { cleanupStepOf } from '../cleanup.js'
import { crashedStack, type Evidence, frameIn, type Symptoms } from '../evidence.js'
import { memoryReport } from '../memory-report.js'

/** One worker's end destroys what other threads still use. */
export const freedSharedState: CauseDefinition = {
  code: 'freed-shared-state',
  match: async (evidence) => freedByAnotherThread(evidence) ?? (await cleanedUpTwice(evidence)),
  matchByContrast: goneWhenNoWorkerEndsEarly,
  remedy:
    'Count the threads that use process-wide state and free it with the last, or never free it, or give each thread its own (napi_set_instance_data).',
  workarounds: ['processes'],
}

function freedByAnotherThread({ trial, binaries }: Evidence): Match | null {
  const { use, freed } = memoryReport(trial) ?? {}
  const step = cleanupStepOf(freed, binaries)
  if (step === null || use?.thread === freed?.thread) return null
  const where = frameIn(use, binaries)
  return matched(
    `As a worker ended, its ${step} freed memory in ${frameIn(freed, binaries)}. AddressSanitizer then saw another thread use it${where ? ` in ${where}` : ''}.`,
  )
}

/** Cleanup that crashes only beside other workers, even when all of them finish, meets what they have freed. */
async function cleanedUpTwice({ trial, binaries, contrast }: Evidence): Promise<Match | null> {
  const stack = crashedStack(trial)
  const step = cleanupStepOf(stack, binaries)
  if (step === null || !trial.workers.some(({ kind }) => kind === 'threads')) return null
  const together = await contrast('uninterrupted')
  if (!together?.fault || cleanupStepOf(crashedStack(together.fault), binaries) === null) return null
  const alone = await contrast('one-worker')
  if (alone?.fault !== null) return null
  return matched(
    `A ${step} at ${frameIn(stack, binaries)} crashes only when another worker ends too. Passes ${alone.trials} trials with one worker thread.`,
    alone,
  )
}

async function goneWhenNoWorkerEndsEarly({ trial, binaries, contrast }: Evidence): Promise<Match | null> {
  const cleaner = binaries.find(({ imported }) => imported.some((name) => REGISTERS_CLEANUP.test(name)))
  const frame = frameIn(crashedStack(trial), binaries)
  const isInUse = trial.phase === 'load' || trial.phase === 'call'
  if (trial.outcome !== 'crashed' || !isInUse || frame === undefined || cleaner === undefined) return null
  const ended = endedEarlier(trial, cleaner.file)
  if (ended === undefined) return null
  const evidence = `Another thread crashed in ${frame} after worker ${ended.worker} had ended, and the addon registers code to run at a worker's end.`
  // In this contrast as many workers make as many calls, but none ends before all have finished.
  const together = await contrast('uninterrupted')
  if (together?.fault) return null
  const clean = together ? ` Passes ${together.trials} trials in which no worker ends before the others finish.` : ''
  return matched(evidence + clean, together)
}

/** A worker thread of the crashed process that had used the binary, and was gone by then. */
function endedEarlier(trial: Symptoms, file: string): WorkerResult | undefined {
  const { pid, thread } = crashedStack(trial) ?? {}
  return trial.workers.find(
    (one) =>
      one.kind === 'threads' &&
      one.pid === pid &&
      thread !== `worker ${one.worker}` &&
      one.exitCode !== null &&
      one.binaries.includes(file),
  )
}
