import { type CauseDefinition, type Match, matched } from '../cause.js'
import { cleanupStepOf } from '../cleanup.js'
import { crashedStack, type Evidence, frameIn } from '../evidence.js'
import { memoryReport } from '../memory-report.js'

const ASSERTION = /Assertion [`'].*' failed|Assertion failed: .*/

/** A finalizer or cleanup hook crashes on what is still open, or on what an earlier one has freed. */
export const teardownOrder: CauseDefinition = {
  code: 'teardown-order',
  match: crashedInCleanup,
  remedy:
    'When a thread ends, Node finalizes every object, in use or not. Close what is still open in one cleanup hook, dependents first, and let finalizers run in any order.',
  workarounds: ['uninterrupted'],
  lastResort: "Close the package's cursors, streams and connections before a worker or the process ends.",
}

function crashedInCleanup({ trial, binaries }: Evidence): Match | null {
  const report = memoryReport(trial)
  // An overflow is no matter of order, and nor is memory that another thread has freed.
  const isFreedHere = report?.freed !== undefined && report.freed.thread === report.use?.thread
  if (report === null ? trial.outcome !== 'crashed' : !isFreedHere) return null
  const stack = report?.use ?? crashedStack(trial)
  const step = cleanupStepOf(stack, binaries)
  if (step === null) return null
  const assertion = ASSERTION.exec(trial.stderr)?.[0]
  const freed = frameIn(report?.freed, binaries)
  const what = report ? `used memory that had been freed${freed ? ` in ${freed}` : ''}` : 'crashed'
  return matched(
    `While its thread was ending, a ${step} at ${frameIn(stack, binaries)} ${what}${assertion ? `: ${assertion}` : ''}.`,
  )
}
