// What the developer of an application can do about a scan's findings. The fixes for maintainers are in `check`.
import { basename, join } from 'node:path'
import { groupBy } from '../../model/collections.js'
import { counted } from '../../model/quantities.js'
import type { CellResult, RunResult, ScanEntry } from '../../model/result.js'
import { truncate } from '../text/columns.js'
import { shellWord } from '../text/shell.js'
import { type Block, listed, local, said } from './blocks.js'
import { checkTitle, useVerdict } from './check.js'
import { nearPath } from './explain.js'
import { meanwhile } from './meanwhile.js'
import { clashActions } from './scan-clashes.js'
import type { Action } from './scan-table.js'
import { headline, type Status, statusOf } from './status.js'

/** A message may quote whole values. `check` shows them. */
const MAX_SEEN = 160

const URGENCY: Status[] = ['failed', 'expected', 'skipped', 'excused']

/** The most urgent first: what fails the run, plain use before a condition, and many uses before few. */
export function scanActions(run: RunResult): Action[] {
  const { scan = [] } = run
  const weight = ({ uses }: ScanEntry) =>
    uses.reduce((sum, { verdict, condition }) => sum + (verdict !== 'faults' ? 0 : condition ? 1 : 10), 0)
  const actions = [
    ...clashActions(run),
    ...scan.toSorted((a, b) => weight(b) - weight(a)).flatMap((entry) => onPackage(entry, run)),
    ...scan.flatMap(onRuntimes),
    ...onUntestedCalls(run),
  ]
  return actions.sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status))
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
  const plain = faulty.filter(({ condition }) => !condition)
  const conditions = faulty
    .filter(({ condition }) => condition)
    .map((answer) => `${answer.id}: ${useVerdict(answer).label}`)
  const isOnlyUncalled = entry.callsTested && shown.every(({ workload }) => workload === 'load')
  const failing = entry.workloads.filter(({ name }) => shown.some(({ workload }) => workload === name))
  // A check that is given files leaves the shipped workload out.
  const needsShipped = failing.length > 0 && failing.every(({ file }) => file === null)
  const files = needsShipped ? [] : entry.workloads.flatMap(({ file }) => file ?? [])
  const [copy = entry.target, ...flags] = entry.targetArguments ?? []
  const check = (label: string, ...words: string[]): Block => ({
    kind: 'command',
    label,
    words: ['npx', 'isomatrix', 'check', ...words].map(shellWord),
  })
  const canUpgrade = !entry.isOwn && entry.version !== null && faulty.length > 0
  const { cause } = lead
  const blocks = [
    ...conditions.flatMap((condition) => said(condition)),
    ...said(truncate(headline(lead), MAX_SEEN), `Seen in ${lead.mode}`),
    ...said(isOnlyUncalled ? 'It was seen only where the package is loaded and never called.' : null),
    ...said(lead.excused, 'Does not fail the run'),
    ...said(cause && cause.code !== 'unknown' ? cause.code : null, cause?.suspected ? 'Likely cause' : 'Cause'),
    ...through,
    ...meanwhile(entry),
    ...(canUpgrade
      ? [check('Find a version to upgrade to', entry.target, ...files, ...flags, '--versions', `>=${entry.version}`)]
      : []),
    check(entry.isOwn ? 'For the fix' : 'For a bug report', copy, ...files, ...flags),
  ]
  const ids = (answers: typeof faulty) => answers.map(({ id }) => id).join(', ')
  const unsafe =
    plain.length > 0
      ? `unsafe for ${ids(plain)}`
      : faulty.length > 0
        ? `unsafe only at times, for ${ids(faulty)}`
        : 'not as expected, but in none of these uses'
  return [{ status, subject, headline: status === 'expected' ? `${unsafe} (recorded)` : unsafe, blocks }]
}

function onRuntimes(entry: ScanEntry): Action[] {
  return (entry.runtimeProblems ?? []).map(({ runtime, problem }) => ({
    status: 'skipped',
    subject: checkTitle(entry),
    headline: `could not be checked on ${runtime}`,
    blocks: listed('Why', problem.split('\n')),
  }))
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
    ...[...groupBy(untested, ({ noCalls }) => noCalls?.why)].flatMap(([why, same]) =>
      said(why, same.map(checkTitle).join(', ')),
    ),
    ...listed('To test them, name a workload or a test file for each in isomatrix.config.json', [
      `{ "packages": { ${JSON.stringify(first.target)}: [${JSON.stringify(example)}] } }`,
    ]),
    ...local(listed("To start a workload, copy one of these files, which list the packages' exports", starters)),
  ]
  return [{ status: 'skipped', subject: counted(untested.length, 'package'), headline: 'no calls were tested', blocks }]
}
