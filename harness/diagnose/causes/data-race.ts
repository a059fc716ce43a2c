import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { type Evidence, textOf } from '../evidence.js'

/** Threads share memory without a lock. */
export const dataRace: CauseDefinition = {
  code: 'data-race',
  match: sanitizerSawRace,
  matchByContrast: wrongOnlyWithThreads,
  remedy: 'Give each call or thread its own memory, or guard the shared memory with a lock.',
  workarounds: ['processes', 'one-worker'],
}

function sanitizerSawRace({ trial }: Evidence): Match | null {
  if (!/ThreadSanitizer: data race/.test(textOf(trial))) return null
  const global = /Location is global '([^']+)'/.exec(textOf(trial))?.[1]
  return matched(
    `ThreadSanitizer saw two threads use ${global ? `the global "${global}"` : 'the same memory'} without a lock.`,
  )
}

async function wrongOnlyWithThreads({ mode, trial, contrast }: Evidence): Promise<Match | null> {
  if (trial.outcome !== 'wrong-result' || !MODES[mode].concurrentThreads) return null
  const processes = await contrast('processes')
  const alone = processes?.fault === null ? await contrast('one-worker') : undefined
  if (alone?.fault !== null) return null
  return matched(
    `Values are wrong only when threads share a process: ${processes?.trials} trials in child processes pass, and ${alone.trials} with one worker thread.`,
    processes,
    alone,
  )
}
