// What a job's log says about how the job ended.

import { readFileSync } from 'node:fs'
import { orElse } from '../../../host/or-else.js'

/** What Slurm writes to a job's output when it kills the job, and what that means for the user. */
const KILLS: [RegExp, string][] = [
  [
    /CANCELLED AT \S+ DUE TO TIME LIMIT/,
    'reached its time limit (ask for more, as with --executor-arg=--time=4:00:00)',
  ],
  [
    /Detected \d+ oom[-_]kill event|exceeded (virtual )?memory limit|Exceeded (job|step) memory limit/,
    'ran out of memory (ask for more, as with --executor-arg=--mem=16G, or lower --jobs)',
  ],
  [/CANCELLED AT \S+ DUE TO PREEMPTION/, 'was preempted by another job'],
  [/CANCELLED AT \S+ DUE TO NODE FAILURE/, 'lost its node'],
]

/** Why the scheduler killed a job, as words that follow "Job 12". Null if the log gives no reason. */
export function whyKilled(log: string): string | null {
  const text = read(log) ?? ''
  return KILLS.find(([pattern]) => pattern.test(text))?.[1] ?? null
}

/** What is known of a job that left the queue without reporting its end. */
export function describeLost(log: string): string {
  const lost = 'was cancelled, killed or lost'
  const text = read(log)
  if (text === null)
    return `${lost} (it wrote no log: either it never started, or the nodes do not share the run folder)`
  return text === ''
    ? lost
    : `${lost} (its log, ${log}, ends: ${text.length > 300 ? '…' : ''}${text.slice(-300).replace(/\s+/g, ' ')})`
}

const read = (log: string): string | null => orElse(null, () => readFileSync(log, 'utf8').trim())
