// What a report says of a call that a test file left running.
import type { Finding } from '../../model/finding.js'
import { type Block, said } from './blocks.js'
import { packageName } from './names.js'

export const isOnlyUnawaited = ({ unawaited, outcome }: Finding): boolean => unawaited !== undefined && outcome === null

/** Null for any other finding. `rate` is such as ` (3 of 20 runs)`. */
export function unawaitedTitle(finding: Finding, rate: string): { subject: string; headline: string } | null {
  const { unawaited, culprit, testFile, outcome, example } = finding
  if (!unawaited || !culprit || !testFile || (outcome !== null && outcome !== 'crashed')) return null
  const then = outcome ? `, and ${unawaited.runner} crashed${example.signal ? ` with ${example.signal}` : ''}` : ''
  return { subject: testFile, headline: `ended while a call of ${packageName(culprit)} was running${then}${rate}` }
}

export function unawaitedCall({ unawaited, callSite }: Finding): Block[] {
  const name = unawaited?.name ? `${unawaited.name}(), ` : ''
  const text = callSite
    ? `${name}at ${callSite.file}:${callSite.line}. Nothing awaits it.`
    : 'no line of yours could be tied to it. The package may have made it in the background.'
  return said(text, 'The call')
}
