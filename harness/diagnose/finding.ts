// From one bug to its finding: the cause, the culprit and what to do.
import { inspectBinary } from '../host/elf.js'
import { asCulprit, ownerOf } from '../installed/owner.js'
import { groupBy } from '../model/collections.js'
import { type Condition, easiest } from '../model/condition.js'
import { type Cause, type Finding, type Fix, NEEDS, type Reproduction, STANDINGS } from '../model/finding.js'
import { type Occurrence, trialCount } from '../record/fault-log.js'
import { isKnownAs, standingOf } from '../verdict/excuses.js'
import { type Facts, needOf } from '../verdict/facts.js'
import { blameFor } from './blame.js'
import { callSiteIn, placeOfHolder } from './call-site.js'
import { type Diagnosis, diagnose } from './causes/index.js'
import type { Binary } from './causes/rule.js'
import type { Experiment } from './experiments.js'
import { type FaultToFix, fixesFor, nextCommand, withCrashFixes } from './fixes/index.js'
import type { Bug } from './group.js'

/** Writes a standalone script that shows one of these. `cause` names it. */
export type Reproduce = (occurrences: Occurrence[], cause: string) => Promise<Reproduction | null>

export async function findingOf(bug: Bug, experiment: Experiment, reproduce?: Reproduce): Promise<Finding> {
  const { signature, misuse } = bug
  const standings = new Map(bug.occurrences.map((one) => [one, standingOf(one.cell, one.facts)]))
  const rank = (one: Occurrence): number => STANDINGS.indexOf(standings.get(one)?.standing ?? 'new')
  const ranked = bug.occurrences.toSorted((a, b) => rank(a) - rank(b))
  const { lead, diagnosis } = await bestDiagnosis(ranked, misuse, experiment)
  const occurrences = [lead, ...ranked.filter((one) => one !== lead)]
  const { facts, cell } = lead
  const { standing, excuse } = standings.get(ranked[0] as Occurrence) ?? { standing: 'new', excuse: null }
  const folder = facts.fault.scene?.folder ?? process.cwd()
  const { owner, blame } = blameFor(misuse ?? facts, folder, diagnosis?.doubt === null && !diagnosis.isBroad)

  // Most addons fail when they are stopped while loading, and few trials are spent on what does not fail the run.
  const mayRun = standing !== 'excused' || needOf(facts) !== 'stopped-while-loading'
  const contrast: FaultToFix['contrast'] = (change, wanted) => experiment(lead, change, wanted && mayRun)
  // A broad cause knows no workaround, so the same ones are tried as for none.
  const subject = {
    facts,
    cause: diagnosis?.isBroad ? undefined : diagnosis?.cause,
    owner,
    contrast,
    needsNoWorker: isMisuseInAnyThread(bug),
  }
  const fixes = withCrashFixes(await fixesFor(subject), diagnosis, owner)
  const condition = await conditionOf(occurrences, experiment)
  const reproduction = (await reproduce?.(occurrences, diagnosis?.cause.code ?? 'unknown')) ?? null
  // A script can only aim at the site where a sweep held its worker, so a miss says nothing against the cause.
  const isUnreproduced = reproduction?.failures === 0 && facts.stop === null && misuse === null
  const isKnown = standing === 'new' && isKnownBug(bug, diagnosis?.cause.code)
  // The command's own exit code stands for that, so this can only explain it.
  const isExplanation = cell.command?.attached === true && facts.fault.outcome === 'exited'
  const byCell = groupBy(occurrences, (one) => one.cell.id)
  return {
    signature,
    symptoms: [...new Set(occurrences.map((one) => one.facts.fault.signature))]
      .filter((one) => one !== signature)
      .sort(),
    outcome: isExplanation ? null : facts.fault.outcome,
    fails: standing === 'new' && !isKnown && !isExplanation,
    standing: isKnown ? 'known' : standing,
    excuse,
    needs: NEEDS.find((need) => occurrences.some((one) => needOf(one.facts) === need)) ?? 'nothing',
    count: trialCount(occurrences),
    cells: [...byCell.keys()],
    counts: Object.fromEntries([...byCell].map(([id, own]) => [id, trialCount(own)])),
    culprit: owner && asCulprit(owner),
    blame,
    cause: diagnosis && causeOf(diagnosis, condition, fixes, isUnreproduced),
    testFile: facts.fault.testFile ?? null,
    callSite: callSiteOf(facts, folder),
    ...placeOfHolder(facts),
    fixes,
    // A check's own calls would miss a crash that needs this input, or this machine.
    next: diagnosis?.isBroad ? null : nextCommand(subject),
    reproduction,
    example: exampleOf(occurrences),
  }
}

/** A command is not run again without its workers, so there the rule that was broken must tell. */
function isMisuseInAnyThread({ misuse, occurrences }: Bug): boolean {
  if (misuse === null) return false
  const { fault } = misuse
  const isOfOneThread = ['wrong-thread', 'after-delete', 'after-release'].includes(fault.misuse?.rule ?? '')
  return (fault.scene && isOfOneThread) || occurrences.some(({ facts }) => needOf(facts) === 'nothing')
}

/** One bug can end trials in several ways, and only some leave evidence. So they are asked until a cause is confirmed. */
async function bestDiagnosis(ranked: Occurrence[], misuse: Facts | null, experiment: Experiment) {
  let best: { lead: Occurrence; diagnosis: Diagnosis | null } = { lead: ranked[0] as Occurrence, diagnosis: null }
  // What is harder to meet must not stand for what is easier.
  const level = ({ facts }: Occurrence): unknown => facts.fault.condition
  for (const lead of ranked.filter((one) => level(one) === level(best.lead))) {
    const facts = misuse ?? lead.facts
    const diagnosis = await diagnose({
      ...facts,
      binaries: await suspectsIn(facts),
      contrast: (change) => experiment(lead, change),
    })
    if (diagnosis?.doubt === null && !diagnosis.isBroad) return { lead, diagnosis }
    if (diagnosis && (best.diagnosis === null || (best.diagnosis.isBroad && !diagnosis.isBroad)))
      best = { lead, diagnosis }
  }
  return best
}

/** The binaries of the package that the stack is in, or else all that were loaded or refused. */
function suspectsIn({ addon, loaded, threads }: Facts): Promise<Binary[]> {
  const all = [
    ...new Set([...(loaded ?? []), ...threads.flatMap(({ loadErrors }) => loadErrors.map(({ file }) => file))]),
  ]
  const own = addon ? all.filter((file) => ownerOf(file).package === ownerOf(addon.binary).package) : []
  const unreadable = { nodelete: null, exported: [], imported: [] }
  return Promise.all(
    (own.length > 0 ? own : all).map(async (file) => ({ file, ...((await inspectBinary(file)) ?? unreadable) })),
  )
}

/** A fault is said to need a stop only if the same workload was seen to be clean in workers that finish. */
async function conditionOf(occurrences: Occurrence[], experiment: Experiment): Promise<Condition | null> {
  const condition = easiest(occurrences.map(({ facts }) => facts.fault.condition ?? null))
  // A sweep begins with such workers, and stops at their first fault.
  if (condition === null || occurrences.some(({ facts }) => facts.stop)) return condition
  const [lead] = occurrences as [Occurrence]
  const finishing = (await experiment(lead, 'uninterrupted')) ?? (await experiment(lead, 'uninterrupted', false))
  return finishing?.fault === null ? condition : null
}

/** A misuse is known by its own signature, whichever crashes it brings on this time. */
function isKnownBug({ occurrences, misuse }: Bug, cause = 'unknown'): boolean {
  return occurrences.some(({ cell, facts }) =>
    cell.known?.some((known) => {
      if (known.signature === undefined) return isKnownAs(known, cell, facts, cause === 'unknown' ? undefined : cause)
      return (
        misuse !== null &&
        isKnownAs(known, cell, { ...facts, fault: { ...facts.fault, signature: misuse.fault.signature } })
      )
    }),
  )
}

function causeOf(diagnosis: Diagnosis, condition: Condition | null, fixes: Fix[], isUnreproduced: boolean): Cause {
  const { code, remedy } = diagnosis.cause
  const doubts = [diagnosis.doubt ?? [], isUnreproduced ? 'Its reproduction did not show the fault.' : []].flat()
  const evidence = [diagnosis.evidence, ...doubts].join(' ')
  return { code, evidence, suspected: doubts.length > 0, condition, remedy, workaround: workaroundIn(fixes, remedy) }
}

export function workaroundIn(fixes: Fix[], remedy?: string): Cause['workaround'] {
  const fix = fixes.find(({ text, lines }) => text !== remedy && !lines)
  if (fix === undefined) return null
  const { text, tried, confirmed = false } = fix
  const count = confirmed
    ? ` 0 of ${tried?.of} trials failed with it.`
    : ` It passed ${tried?.of} trials, too few to rule out luck.`
  return { text: text + (tried ? count : ''), tested: confirmed }
}

/** The lead's trial. A sweep's has every stop that brought this fault on. */
function exampleOf([{ facts, trial }]: Occurrence[] | [Occurrence]): Finding['example'] {
  const isSame = ({ signature }: Facts['fault']): boolean => signature === facts.fault.signature
  const sweep = trial.sweep && {
    ...trial.sweep,
    faults: trial.sweep.faults.filter(({ faults }) => faults.some(isSame)),
  }
  return { ...facts.example, faults: facts.stop ? [facts.fault] : trial.faults.filter(isSame), ...(sweep && { sweep }) }
}

/** The innermost line on the JavaScript stack, or on the one that started the thread's async work, that is the user's own. */
function callSiteOf({ stack }: Facts, folder: string): Finding['callSite'] {
  return callSiteIn([...(stack?.jsFrames ?? []), ...(stack?.work?.jsFrames ?? [])], folder)
}
