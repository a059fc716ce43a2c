// What every report says of one finding: who is at fault, when it matters, what to do, and then why.

import type { Cause, Culprit, Finding, Fix } from '../../model/finding.js'
import { counted, someOf } from '../../model/quantities.js'
import { SHIPPED } from '../../model/target.js'
import { IN_A_WORKER } from '../../model/uses.js'
import { type Block, command, listed, local, said } from './blocks.js'
import { moreOn } from './manual.js'
import { installedIn, packageName } from './names.js'
import { crashInTest } from './status.js'
import { fatalStops, isOnlyStopTold } from './sweep.js'
import { isOnlyUnawaited, unawaitedCall } from './unawaited.js'

const MAX_SUSPECTS = 20

export function adviceOn(finding: Finding, cause: Cause | null = finding.cause): Block[] {
  const { example, fixes } = finding
  if (isOnlyUnawaited(finding))
    return [
      ...unawaitedCall(finding),
      ...said(fixes[0]?.text, 'Do now'),
      ...said(finding.excuse, 'Does not fail the run'),
      ...moreOn(cause?.code),
    ]
  return [
    ...culpritOf(finding),
    ...userAdviceOn(finding),
    ...said(
      cause && (cause.evidence || 'no evidence'),
      `${cause?.suspected ? 'Suspected cause' : 'Cause'} (${cause?.code})`,
    ),
    ...(isOthersToFix(finding, cause) || example.faults[0]?.load || fixes.some(({ text }) => text === cause?.remedy)
      ? []
      : remedyOf(cause)),
    ...moreOn(cause?.code),
    ...(isOnlyStopTold(example, cause) ? [] : fatalStops(example)),
    ...local(said(example.keptFolder, 'Working folder')),
  ]
}

/** Whether the remedy is for the maintainer of a package that the reader only depends on. */
function isOthersToFix({ culprit, blame, fixes, example }: Finding, cause: Cause | null): boolean {
  if (cause === null || cause.code === 'unknown' || fixes.some(({ text }) => text === cause.remedy)) return false
  const binaries = culprit
    ? [culprit.binary]
    : blame.suspects.length > 0
      ? blame.suspects.map(({ binary }) => binary)
      : (example.scene?.binaries ?? [])
  return binaries.length > 0 && binaries.every((binary) => installedIn(`${binary}/`) !== null)
}

/** What only the text for a bug report has. */
export function maintainerAdviceOn(finding: Finding): Block[] {
  return said(isOthersToFix(finding, finding.cause) ? finding.cause?.remedy : null, 'For the maintainer')
}

/** The part that a user of the package acts on. */
export function userAdviceOn(finding: Finding): Block[] {
  const { standing, excuse, cause, testFile, callSite, example, next } = finding
  // The excuse for a stop during loading names that condition itself.
  const condition = excuse && cause?.condition === 'stopped-while-loading' ? null : cause?.condition
  return [
    ...said(standing === 'known' ? 'It is a known fault, in the file of --expect.' : excuse, 'Does not fail the run'),
    ...said(condition && `${IN_A_WORKER[condition]}.`, 'When'),
    ...said(crashInTest(example) ? null : testFile, 'Test file'),
    ...(finding.unawaited
      ? unawaitedCall(finding)
      : said(callSite && !isBuiltIn(finding) ? `${callSite.file}:${callSite.line}` : null, 'Called from')),
    ...fixesOf(finding),
    ...command('To look further', next),
  ]
}

/** The line of a workload that comes with isomatrix is not the reader's to change. */
const isBuiltIn = ({ cells: [lead = ''] }: Finding): boolean => lead.split('/')[2]?.split('@')[0] === SHIPPED

function culpritOf({ culprit, blame }: Finding): Block[] {
  const suspects = blame.suspects.map(packageName)
  const possible = suspects.length > 0 && !culprit ? ` Possible: ${someOf(suspects, MAX_SUSPECTS)}.` : ''
  const who = culprit ? `${packageName(culprit)}${chainOf(culprit)}.` : 'none named.'
  return said(blame.reason && `${who} ${blame.reason}${possible}`, 'Culprit')
}

function chainOf({ via: [project, ...between] }: Culprit): string {
  if (project === undefined) return ''
  return between.length === 0 ? `, a dependency of ${project}` : `, through ${[project, ...between].join(' > ')}`
}

const remedyOf = (cause: Cause | null): Block[] =>
  said(cause?.remedy, cause?.suspected ? 'Fix, if that is the cause' : 'Fix')

function fixesOf({ fixes, cause, unawaited, fixSearch }: Finding): Block[] {
  const unit = fixSearch ? 'run' : 'trial'
  const others = fixes.filter(({ text }) => text !== cause?.remedy)
  return fixes.flatMap((fix) => {
    if (unawaited && fix.kind === 'code' && fix === fixes[0]) return said(fix.text, 'Do now')
    if (!others.includes(fix)) return remedyOf(cause)
    const { text, lines, tried } = fix
    const label = `${fix === others[0] ? 'Do now' : 'Or'}${tried ? ` (${trialsOf(fix, unit)})` : ''}`
    if (fix.command)
      return listed(text.slice(0, -fix.command.length - 2), [fix.command]).map((block) => ({ ...block, label }))
    return lines ? listed(text, lines).map((block) => ({ ...block, label })) : said(text, label)
  })
}

function trialsOf({ tried, confirmed }: Fix, unit: string): string {
  const { failed = 0, of = 0 } = tried ?? {}
  return `${failed} of ${counted(of, unit)} failed with it${confirmed || failed > 0 ? '' : ', too few to rule out luck'}`
}
