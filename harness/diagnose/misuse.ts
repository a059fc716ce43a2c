// Broken rules of Node-API as evidence for a cause.
import { describeMisuse, describeStep, type Misuse, type MisuseRule } from '../model/misuse.js'
import { type Match, matched } from './cause.js'
import type { Symptoms } from './evidence.js'

/** Whatever follows a broken rule, further ones and crashes included, may be no more than its effect. */
export function firstMisuse({ faults }: Pick<Symptoms, 'faults'>): Misuse | undefined {
  return faults.find((fault) => fault.misuse)?.misuse
}

/** Matches if the first rule that the trial broke is one of these. The watcher saw it happen, so it needs no contrast. */
export function brokeRule(trial: Symptoms, rules: MisuseRule[]): Match | null {
  const misuse = firstMisuse(trial)
  if (misuse === undefined || !rules.includes(misuse.rule)) return null
  const { rule, used, made, ended } = misuse
  const story = [
    `${rule === 'failed-output' ? 'left unset' : 'made'} ${describeStep(made)}`,
    ...(ended ? [`given up ${describeStep(ended)}`] : []),
  ]
  return matched(`${describeMisuse(misuse)}, at ${used.place ?? 'an unknown place'}. It was ${story.join(', and ')}.`)
}
