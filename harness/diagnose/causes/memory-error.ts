import { type CauseDefinition, type Match, matched } from '../cause.js'
import { type Evidence, frameIn } from '../evidence.js'
import { memoryReport } from '../memory-report.js'

/** AddressSanitizer found an error that no narrower cause explains. */
export const memoryError: CauseDefinition = {
  code: 'memory-error',
  match: sanitizerSawError,
  remedy:
    "Correct the size or the lifetime of the memory. The sanitizer's report shows where it was used, and where it was allocated or freed.",
  workarounds: [],
  lastResort:
    'Avoid the call that the report names, or make it in a child process, where it cannot damage the memory of your other code.',
}

function sanitizerSawError({ trial, binaries }: Evidence): Match | null {
  const report = memoryReport(trial)
  if (report === null) return null
  const [use, freed] = [report.use, report.freed].map((stack) => frameIn(stack, binaries))
  return matched(
    `AddressSanitizer found a ${report.kind}${use ? ` in ${use}` : ''}.${freed ? ` The memory was freed in ${freed}.` : ''}`,
  )
}
