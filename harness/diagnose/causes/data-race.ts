import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { crashedStack, type Evidence, frameIn, looksCorrupt, textOf } from '../evidence.js'

/** Threads share memory without a lock. */
export const dataRace: CauseDefinition = {
  code: 'data-race',
  match: sanitizerSawRace,
  matchByContrast: onlyWithThreads,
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

async function onlyWithThreads(evidence: Evidence): Promise<Match | null> {
  const { mode, contrast } = evidence
  const symptom = MODES[mode].concurrentThreads ? await symptomOf(evidence) : null
  if (symptom === null) return null
  const processes = await contrast('processes')
  const alone = processes?.fault === null ? await contrast('one-worker') : undefined
  if (alone?.fault !== null) return null
  const clean =
    MODES[mode].pressure === 'tight-loop'
      ? `${alone.trials} trials pass in which one worker thread calls for as long`
      : `${processes?.trials} trials in child processes pass, and ${alone.trials} with one worker thread`
  return matched(`${symptom} only when threads share a process: ${clean}.`, processes, alone)
}

/** How the trial went wrong, if a race could be the reason. */
async function symptomOf({ mode, trial, binaries, contrast }: Evidence): Promise<string | null> {
  if (trial.outcome === 'wrong-result') return 'Values are wrong'
  const spinning =
    trial.outcome === 'timed-out'
      ? trial.stacks.find((stack) => stack.state === 'running' && frameIn(stack, binaries) !== undefined)
      : undefined
  // A crash that comes with a few calls is more often state that one thread set up and another lacks.
  if (MODES[mode].pressure !== 'tight-loop' || trial.phase === 'load' || !(spinning || looksCorrupt(trial))) return null
  // Corrupt memory may show only as the workers end. If they fail to end in plain threads too, that is the fault.
  if (trial.phase !== 'call' && (await contrast('uninterrupted'))?.fault) return null
  const frame = frameIn(spinning ?? crashedStack(trial), binaries)
  return `It ${spinning ? 'spins for ever' : 'crashes'}${frame ? ` in ${frame}` : ''}`
}
