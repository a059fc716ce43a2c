// What a matrix cannot do with files of tests.

import type { CellWorkload } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import { MODES, type ModeName } from '../../model/modes.js'
import { TESTS_MODES } from '../../model/tests.js'

/** Null if the mode can run the workload. */
export function whyNotInMode({ runAs, command }: CellWorkload, mode: ModeName): string | null {
  if (command && TESTS_MODES[mode] === undefined)
    return `Tests under their own runner can run only in ${Object.keys(TESTS_MODES).join(', ')}.`
  if (runAs === undefined) return null
  const traits = MODES[mode]
  if (traits.newRealms)
    return "A test file or script needs Node's own module loader, which a vm context does not have. Add a workload that exports a function."
  if (traits.pressure === 'overlap') return 'One thread can make only one run of a test file or script at a time.'
  if (traits.pressure === 'collection')
    return 'Collections are timed for the start of a call, and would miss most of a test file or script.'
  return null
}

export function refuseUnrunnable(workloads: CellWorkload[]): void {
  for (const { refusal } of workloads) if (refusal !== undefined) throw new UsageError(refusal)
}
