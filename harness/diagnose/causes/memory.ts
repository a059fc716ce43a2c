// Causes that lie in the size or the lifetime of memory.

import type { Fault } from '../../model/trial.js'
import type { Facts } from '../../verdict/facts.js'
import { looksCorrupt } from '../corruption.js'
import { type CauseDefinition, type Evidence, freeingStack, matched, where } from './rule.js'

/** The collector frees what native code still uses. */
export const collectedWhileInUse: CauseDefinition = {
  code: 'collected-while-in-use',
  // The collector also runs unasked, so the fault can strike in any trial. Forced collections then show it too.
  async matchByContrast(evidence) {
    const { fault, stack, addon, setup, binaries, contrast } = evidence
    if (fault.phase === 'load' || binaries.length === 0) return null
    const isForced = setup.pressure === 'collection'
    const forced = isForced ? evidence : await faultWithCollections(evidence)
    if (!forced) return null
    const plain = await contrast('one-at-a-time')
    if (!plain && isForced) return null
    const place = addon ? ` It crashed${where(stack)}.` : ''
    const what = `${isForced ? 'It fails' : 'It also fails in collect,'} with one call at a time if garbage is collected during and between the calls`
    if (plain?.fault === null) return matched(`${what}, and passes ${plain.trials} trials without that.${place}`, plain)
    // A fault that is too rare for a contrast run is itself what happens when the collector is left alone.
    if (callsOf(forced) > 0 || callsOf(plain?.fault ?? evidence) === 0) return null
    const sooner = `${what}: in its very first call. When the collector is left to itself, it fails only later, or not at all.${place}`
    return plain ? matched(sooner) : matched(sooner, undefined)
  },
  explains: ['not-reentrant', 'data-race', 'freed-shared-state', 'realm-mismatch', 'evaluated-twice'],
  remedy:
    'Hold a reference (napi_create_reference) to each object and buffer until native code has finished with it, or copy the data.',
  lastResort:
    'Keep each argument, and the object whose method you call, in a variable that you use again after the call has finished.',
}

async function faultWithCollections(evidence: Evidence): Promise<Facts | null> {
  const mayBe = looksCorrupt(evidence) && evidence.fault.phase === 'call'
  const forced = mayBe ? (await evidence.contrast('collections'))?.fault : null
  // The guarded heap runs there too, and finds faults that have nothing to do with collections.
  const isOther = forced?.fault.report?.sanitizer === 'heap' && !forced.fault.report.collected
  return forced && looksCorrupt(forced) && !isOther ? forced : null
}

/** How many calls returned. */
const callsOf = ({ threads }: Facts): number => threads.reduce((sum, { calls }) => sum + calls, 0)

/** The guarded heap found an error, or AddressSanitizer found one that no narrower cause explains. */
export const memoryError: CauseDefinition = {
  code: 'memory-error',
  match(evidence) {
    const { fault, stack } = evidence
    if (fault.report?.sanitizer !== 'address') return null
    const freed = where(freeingStack(evidence))
    return matched(
      `AddressSanitizer found a ${fault.report.kind}${where(stack)}.${freed && ` The memory was freed${freed}.`}`,
    )
  },
  remedy:
    "Correct the size or the lifetime of the memory. The sanitizer's report shows where it was used, and where it was allocated or freed.",
  lastResort:
    'Avoid the call that the report names, or make it in a child process, where it cannot damage the memory of your other code.',
}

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
