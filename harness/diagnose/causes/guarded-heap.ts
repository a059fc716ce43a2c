// What the guarded heap's reports say by themselves: their cause, and who is to blame.
import type { Fault } from '../../model/trial.js'
import type { CauseDefinition } from './rule.js'

/** Each call loses memory, or a handle of Node-API. Only the guarded heap's count shows it. */
export const leakPerCall: CauseDefinition = {
  code: 'leak-per-call',
  remedy:
    'Free each block, and delete each reference or async work, on every path out of the call, or in the finalizer of the object that owns it.',
  lastResort: 'Make fewer and larger calls, or make them in a child process that you replace from time to time.',
}

/** The code of the cause that a report of the guarded heap shows. Null for any other fault. */
export function causeInReport({ report }: Fault): string | null {
  if (report?.sanitizer !== 'heap') return null
  if (report.kind?.startsWith('leak-')) return report.kind
  return report.collected ? 'collected-while-in-use' : 'memory-error'
}
