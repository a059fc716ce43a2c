// What the developer of an application can do about a scan's findings. The fixes for maintainers are in `check`.

import { basename, join } from 'node:path'
import { groupBy } from '../../model/collections.js'
import { MODES } from '../../model/modes.js'
import { counted } from '../../model/quantities.js'
import type { CellResult, Clash, RunResult, ScanEntry } from '../../model/result.js'
import { truncate } from '../text/columns.js'
import { userAdviceOn } from './advice.js'
import { repetition } from './again.js'
import { type Block, checkCommand, detail, listed, local, said } from './blocks.js'
import { type Card, cellsOf, failureCards, headlineIn, unexplained } from './cards.js'
import { checkTitle, useVerdict } from './check.js'
import { flawCards } from './flaws.js'
import { moreOn } from './manual.js'
import { nearPath, packageName } from './names.js'
import { GLANCE } from './room.js'
import { stackBlocks } from './stacks.js'
import { headline, inWords, type Status, statusOf } from './status.js'

/** A message may quote whole values. `check` shows them. */
const MAX_SEEN = 160

const URGENCY: Status[] = ['failed', 'expected', 'skipped', 'excused']

/** The cards of any run. A scan's speak of packages, and not of cells. */
export const cardsOf = (run: RunResult): Card[] => [
  ...(run.scan ? scanActions(run) : failureCards(run)),
  ...flawCards(run),
]

/** The most urgent first: what fails the run, plain use before a condition, and many uses before few. */
function scanActions(run: RunResult): Card[] {
  const { scan = [], clashes = [] } = run
  const isListed = ({ id, backend }: CellResult) =>
    scan.some((entry) => entry.backend === backend) || clashes.some(({ cell }) => cell === id)
  const weight = ({ uses }: ScanEntry) =>
    uses.reduce((sum, { verdict, condition }) => sum + (verdict !== 'faults' ? 0 : condition ? 1 : 10), 0)
  const actions = [
    ...[...groupBy(clashes, ({ packages }) => packages.map(titleOf).sort().join()).values()].flatMap((same) =>
      onClash(same, run),
    ),
    ...scan.toSorted((a, b) => weight(b) - weight(a)).flatMap((entry) => onPackage(entry, run)),
    ...failureCards({ ...run, cells: run.cells.filter((cell) => !isListed(cell)) }),
    ...scan.flatMap((entry) => onRuntimes(entry, run)),
    ...onUntestedCalls(run),
  ]
  return actions.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status))
}

/** Each finding in these cells, in brief, and each failure that is none. */
function seenIn(cells: CellResult[], { findings }: RunResult): Block[] {
  const seen = (text: string, { mode }: CellResult) =>
    said(truncate(text, MAX_SEEN), `Seen with ${MODES[mode].summary}`)
  // One workaround often suits all of a package's faults, and is given once.
  const told = new Set<string>()
  const found = findings.flatMap((finding) => {
    const [lead] = cellsOf(finding, cells)
    const { cause, example } = finding
    if (lead === undefined) return []
    const advice = userAdviceOn(finding).filter((block) => !told.has(JSON.stringify(block)))
    for (const block of advice)
      if (block.kind === 'text' && finding.fixes.some(({ text }) => block.text.startsWith(text)))
        told.add(JSON.stringify(block))
    return [
      ...seen(headlineIn(finding, lead, inWords), lead),
      ...(cause && example.faults[0]?.load
        ? said(cause.evidence, `Cause (${cause.code})`)
        : said(cause?.code, cause?.suspected ? 'Likely cause' : 'Cause')),
      ...advice,
      ...moreOn(cause?.code),
      ...detail(stackBlocks(example.stacks, GLANCE).slice(0, 1)),
    ]
  })
  const others = groupBy(unexplained(cells, findings), headline)
  return [...found, ...[...others].flatMap(([text, [cell]]) => seen(text, cell))]
}

const titleOf = ({ target, version }: Clash['packages'][number]) => packageName({ package: target, version })

/** One for each set of packages, whether they clash in one order or in both. */
function onClash([{ cell: id, packages, narrowed }, reversed]: [Clash, ...Clash[]], run: RunResult): Card[] {
  const cells = run.cells.filter((cell) => cell.id === id || cell.id === reversed?.cell)
  if (cells[0] === undefined) return []
  const advice = [
    ...seenIn(cells, run),
    ...(narrowed
      ? said(`Use them in separate processes${reversed ? '' : ', or try the opposite order'}.`, 'Do now')
      : said('It did not happen again, so no package could be ruled out.')),
    ...local(repetition(cells[0], run)),
  ]
  const headline = `each loads alone, but they fail together, in ${reversed ? 'either' : 'this'} order`
  const status = cells.some(({ ok }) => !ok) ? 'failed' : statusOf(cells[0])
  return [{ status, subject: packages.map(titleOf).join(' and '), headline, advice }]
}

function onPackage(entry: ScanEntry, run: RunResult): Card[] {
  const subject = checkTitle(entry)
  const cells = run.cells.filter(
    ({ backend, runtime }) =>
      backend === entry.backend && !entry.runtimeProblems.some((one) => one.runtime === runtime),
  )
  const statuses = cells.map(statusOf)
  const through = said(entry.via.length > 1 ? entry.via.join(' > ') : null, 'Comes through')
  if (entry.problem !== null) {
    const status = URGENCY.find((each) => statuses.includes(each)) ?? 'skipped'
    const advice = [...whyNotLoaded(entry.problem, cells, run), ...through]
    const isUnloadable = status !== 'skipped' && entry.brokenWorkload === null
    return [{ status, subject, headline: isUnloadable ? 'cannot be loaded' : 'could not be checked', advice }]
  }
  const status = URGENCY.find((each) => each !== 'skipped' && statuses.includes(each))
  const faulty = entry.uses.filter(({ verdict }) => verdict === 'faults')
  if (status === undefined) return []
  const shown = cells.filter((cell) => statusOf(cell) === status)
  const plain = faulty.filter(({ condition }) => !condition)
  const conditions = faulty
    .filter(({ condition }) => condition)
    .map((answer) => `${answer.id}: ${useVerdict(answer).label}`)
  const isOnlyUncalled = entry.callsTested && shown.every(({ workload }) => workload === 'load')
  const failing = entry.workloads.filter(({ name }) => shown.some(({ workload }) => workload === name))
  // A check that is given files leaves the shipped workload out.
  const needsShipped = failing.length > 0 && failing.every(({ file }) => file === null)
  const files = needsShipped ? [] : entry.workloads.flatMap(({ file }) => file ?? [])
  const [copy = entry.target, ...flags] = entry.targetArguments
  const tests = entry.workloads.flatMap(({ command }) => (command ? ['--', ...command] : []))
  // Tests load only the installed version.
  const canUpgrade = !entry.tests && !entry.isOwn && entry.version !== null && faulty.length > 0
  const upgrade = [entry.target, ...files, ...flags, '--versions', `>=${entry.version}`]
  const advice = [
    ...conditions.flatMap((condition) => said(condition)),
    ...through,
    ...seenIn(cells, run),
    ...said(isOnlyUncalled ? 'It was seen only where the package is loaded and never called.' : null),
    ...checkCommand('Find a version to upgrade to', canUpgrade ? upgrade : null),
    ...checkCommand(entry.isOwn ? 'For the fix' : 'For a bug report', [copy, ...files, ...flags, ...tests]),
  ]
  const ids = (answers: typeof faulty) => answers.map(({ id }) => id).join(', ')
  const unsafe =
    plain.length > 0
      ? `unsafe for ${ids(plain)}`
      : faulty.length > 0
        ? `unsafe only at times, for ${ids(faulty)}`
        : 'has a fault, but in none of these uses'
  const isUnused = faulty.length > 0 && faulty.every(({ id }) => entry.projectUses?.uses.includes(id) === false)
  const aside = status === 'expected' ? ' (recorded)' : isUnused ? ', which this project does not use' : ''
  return [{ status, subject, headline: unsafe + aside, advice }]
}

/** The problem quotes an error that was thrown. The finding of a binary that does not load says all of that, and more. */
function whyNotLoaded(problem: string, cells: CellResult[], run: RunResult): Block[] {
  const telling = cells.filter(({ outcome, cause }) => outcome !== 'skipped' && (outcome !== 'failed' || cause))
  const isExplained = telling.length > 0 && cells.every(({ faults }) => faults[0]?.load)
  return [...detail(listed('Why', problem.split('\n')), isExplained), ...seenIn(telling, run)]
}

function onRuntimes(entry: ScanEntry, run: RunResult): Card[] {
  return entry.runtimeProblems.map(({ runtime, problem }) => {
    const cells = run.cells.filter((cell) => cell.backend === entry.backend && cell.runtime === runtime)
    const status = URGENCY.find((each) => cells.map(statusOf).includes(each)) ?? 'skipped'
    return {
      status,
      subject: checkTitle(entry),
      headline: `${status === 'skipped' ? 'could not be checked' : 'cannot be loaded'} on ${runtime}`,
      advice: whyNotLoaded(problem, cells, run),
    }
  })
}

function onUntestedCalls({ scan = [], folder }: RunResult): Card[] {
  const untested = scan.filter(({ noCalls }) => noCalls !== null)
  const [first] = untested
  if (first === undefined) return []
  const starters = untested.flatMap(({ noCalls }) =>
    noCalls?.starter && folder ? nearPath(join(folder, noCalls.starter)) : [],
  )
  const example = `test/${basename(first.noCalls?.starter ?? 'calls.cjs')}`
  const advice = [
    ...[...groupBy(untested, ({ noCalls }) => noCalls?.why)].flatMap(([why, same]) =>
      said(why, same.map(checkTitle).join(', ')),
    ),
    ...listed('To test them, name a workload or a test file for each in isomatrix.config.json', [
      `{ "packages": { ${JSON.stringify(first.target)}: [${JSON.stringify(example)}] } }`,
    ]),
    ...local(listed("To start a workload, copy one of these files, which list the packages' exports", starters)),
  ]
  return [{ status: 'skipped', subject: counted(untested.length, 'package'), headline: 'no calls were tested', advice }]
}
