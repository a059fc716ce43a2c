import type { CauseDefinition, Match, Situation } from '../cause.js'
import { crashedStack, type Evidence, frameIn } from '../evidence.js'

/** What is left when no cause in the list fits. */
export const unknown: CauseDefinition = {
  code: 'unknown',
  remedy: whereToStart,
  workarounds: ['uninterrupted', 'main-loads-first', 'processes'],
}

/** The little that can be said of a fault with no known cause. */
export function describeUnknown({ trial, binaries }: Evidence): Match {
  const frame = frameIn(crashedStack(trial), binaries)
  return { evidence: `The evidence fits no known cause.${frame ? ` It crashed in ${frame}.` : ''}`, doubt: null }
}

function whereToStart({ isOwn, workloadThrows, mayBeWorkload }: Situation): string {
  if (workloadThrows)
    return 'It fails without any threads or child processes, so first check how the workload calls it.'
  if (mayBeWorkload)
    return 'First check whether the workload keeps a file or other state outside ctx.tmpDir, which could cause this.'
  return isOwn
    ? 'Start from the evidence in this report. In native code, a build with -g gives source lines, and a sanitizer finds memory errors and races.'
    : 'Send this report to the maintainer, with the reproduction if there is one.'
}
