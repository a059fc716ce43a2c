// What the developer of an application can do about a scan's findings. The fixes for maintainers are in `check`.
import { basename, join } from 'node:path'
import { groupBy } from '../../model/collections.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult, Clash, RunResult, ScanEntry } from '../../model/result.js'
import { shellWord } from '../text/shell.js'
import { type Block, listed, said } from './blocks.js'
import { checkTitle, useVerdict } from './check.js'
import { nearPath, repetition } from './explain.js'
import { meanwhile } from './scan-meanwhile.js'
import { headline, type Status, statusOf } from './status.js'

export interface Action {
  status: Status
  /** The package or packages. */
  subject: string
  headline: string
  blocks: Block[]
}

const URGENCY: Status[] = ['failed', 'expected', 'skipped', 'excused']

/** The most urgent first: what fails the run, plain use before a condition, and many uses before few. */
export function scanActions(run: RunResult): Action[] {
  const { scan = [], clashes = [] } = run
  const weight = ({ uses }: ScanEntry) =>
    uses.reduce((sum, { verdict, condition }) => sum + (verdict !== 'faults' ? 0 : condition ? 1 : 10), 0)
  const actions = [
    ...[...groupBy(clashes, ({ packages }) => packages.map(titleOf).sort().join())].flatMap(([, same]) =>
      onClash(same, run),
    ),
    ...scan.toSorted((a, b) => weight(b) - weight(a)).flatMap((entry) => onPackage(entry, run)),
    ...onUntestedCalls(run),
  ]
  return actions.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status))
}

const titleOf = ({ target, version }: Clash['packages'][number]) => `${target} ${version ?? ''}`.trim()

function onClash(same: Clash[], run: RunResult): Action[] {
  const { cell: id, packages, narrowed } = same[0] as Clash
  const cell = run.cells.find((each) => each.id === id)
  if (cell === undefined) return []
  const order = same.length > 1 ? 'in either order' : 'in this order'
  const reordering = same.length > 1 ? '' : 'Load them in the opposite order, or '
  const advice = `${reordering}${reordering ? 'u' : 'U'}se them in separate processes. Newer versions may not clash.`
  const blocks = [
    ...said(headline(cell), 'Seen'),
    ...said(
      narrowed ? advice : 'It did not happen again, so no package could be ruled out.',
      narrowed ? 'Do now' : undefined,
    ),
    ...repetition(cell, run),
  ]
  const subject = packages.map(titleOf).join(' and ')
  return [{ status: 'failed', subject, headline: `each loads alone, but they fail together, ${order}`, blocks }]
}

function onPackage(entry: ScanEntry, run: RunResult): Action[] {
  const subject = checkTitle(entry)
  const cells = run.cells.filter(({ backend }) => backend === entry.backend)
  const statuses = cells.map(statusOf)
  const through = said(entry.via.length > 1 ? entry.via.join(' > ') : null, 'Comes through')
  if (entry.problem !== null) {
    const status = URGENCY.find((each) => statuses.includes(each)) ?? 'skipped'
    return [
      {
        status,
        subject,
        headline: 'could not be checked',
        blocks: [...listed('Why', entry.problem.split('\n')), ...through],
      },
    ]
  }
  const status = URGENCY.find((each) => each !== 'skipped' && statuses.includes(each))
  const faulty = entry.uses.filter(({ verdict }) => verdict === 'faults')
  if (status === undefined) return []
  const shown = cells.filter((cell) => statusOf(cell) === status)
  const lead =
    shown.find(({ cause }) => cause && cause.code !== 'unknown' && !cause.condition) ?? (shown[0] as CellResult)
  const byLabel = [...groupBy(faulty, (answer) => useVerdict(answer).label.replace(/^faults( seen|,)/, ''))]
  const where = byLabel.map(([condition, answers]) => `${answers.map(({ id }) => id).join(', ')}${condition}`)
  const files = entry.workloads.flatMap(({ file }) => file ?? [])
  const check = (label: string, ...words: string[]): Block => ({
    kind: 'command',
    label,
    words: ['npx', 'isomatrix', 'check', ...words].map(shellWord),
  })
  const canUpgrade = !entry.isOwn && entry.version !== null && faulty.length > 0
  const { cause } = lead
  const blocks = [
    ...said(`${headline(lead)}, in ${lead.mode}`, 'Seen'),
    ...said(lead.excused, 'Does not fail the run'),
    ...said(cause && cause.code !== 'unknown' ? cause.code : null, cause?.suspected ? 'Likely cause' : 'Cause'),
    ...through,
    ...meanwhile(entry),
    ...(canUpgrade
      ? [check('Find a version to upgrade to', entry.target, ...files, '--versions', `>=${entry.version}`)]
      : []),
    check(entry.isOwn ? 'For the fix' : 'For a bug report', ...(entry.targetArguments ?? [entry.target]), ...files),
  ]
  const unsafe = where.length > 0 ? `unsafe for ${where.join('; ')}` : 'not as expected, but in none of these uses'
  return [{ status, subject, headline: status === 'expected' ? `${unsafe} (recorded)` : unsafe, blocks }]
}

function onUntestedCalls({ scan = [], folder }: RunResult): Action[] {
  const untested = scan.filter(({ noCalls }) => noCalls !== null)
  const [first] = untested
  if (first === undefined) return []
  const starters = untested.flatMap(({ noCalls }) =>
    noCalls?.starter && folder ? nearPath(join(folder, noCalls.starter)) : [],
  )
  const example = `test/${basename(first.noCalls?.starter ?? 'calls.cjs')}`
  const blocks = [
    ...untested.flatMap((entry) => said(entry.noCalls?.why, checkTitle(entry))),
    ...listed('To test them, name a workload or a test file for each in isomatrix.config.json', [
      `{ "packages": { ${JSON.stringify(first.target)}: [${JSON.stringify(example)}] } }`,
    ]),
    ...listed("To start a workload, copy one of these files, which list the packages' exports", starters),
  ]
  return [{ status: 'skipped', subject: someOf(untested.map(checkTitle), 3), headline: 'no calls were tested', blocks }]
}
