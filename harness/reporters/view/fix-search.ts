// What a report says of the fixes that `exec --try-fixes` tried. Those that work are among the finding's advice.
import { join } from 'node:path'
import type { Finding } from '../../model/finding.js'
import { attemptText, FIX_VERDICTS, type FixAttempt, type FixSearch, type FixVerdict } from '../../model/fix-search.js'
import { counted } from '../../model/quantities.js'
import { type Block, listed, local, said, type Table } from './blocks.js'
import { nearPath } from './names.js'
import type { Status } from './status.js'

/** `folder` is the run folder. */
export function fixSearchBlocks({ fixSearch }: Finding, folder: string | null): Block[] {
  if (fixSearch === undefined) return []
  const { attempts, testFiles, bugReport } = fixSearch
  const report =
    bugReport &&
    folder &&
    `${nearPath(join(folder, bugReport))}. It has some of your code, so read it before you send it.`
  const offered = attempts.filter(({ verdict }) => verdict === 'works' || verdict === 'hides')
  // The search passed over these on its way to a nearer version.
  const hasVersion = offered.some(({ kind }) => kind === 'upgrade')
  const isPassedOver = ({ kind, verdict }: FixAttempt) => hasVersion && kind === 'upgrade' && verdict === 'too-few-runs'
  return [
    ...offered.flatMap(({ title, detail }) => said(detail && `${detail}.`, `With ${title}`)),
    ...said(summaryOf(fixSearch), 'Fixes tried'),
    ...listed(
      'Not offered',
      attempts.filter((attempt) => !offered.includes(attempt) && !isPassedOver(attempt)).map(attemptText),
    ).map((block) => ({ ...block, table: tableOf([...offered, ...attempts.filter((one) => !offered.includes(one))]) })),
    ...said(testFiles?.join(', '), 'Fewest test files that show it'),
    ...local(said(report, 'Bug report')),
  ]
}

const STATUS_OF: Record<FixVerdict, Status> = {
  works: 'passed',
  hides: 'excused',
  'same-fault': 'failed',
  'other-fault': 'failed',
  'command-fails': 'failed',
  'fewer-tests': 'failed',
  'too-few-runs': 'unfinished',
  'not-tried': 'skipped',
}

function tableOf(attempts: FixAttempt[]): Table {
  return {
    title: 'All that was tried',
    heads: ['change', 'result', 'runs that failed', ''],
    rows: attempts.map(({ title, verdict, tried, detail }) => ({
      status: STATUS_OF[verdict],
      cells: [title, FIX_VERDICTS[verdict], tried.of > 0 ? `${tried.failed} of ${tried.of}` : '', detail ?? ''],
    })),
  }
}

function summaryOf({ rate, needed, attempts, stopped }: FixSearch): string {
  const early = { budget: ' Time ran out before all were tried: raise --duration.', interrupt: ' It was interrupted.' }
  const end = stopped ? early[stopped] : ''
  if (needed === null && stopped) return `none.${end}`
  if (needed === null)
    return `none, since the fault did not come again in ${counted(rate.of, 'run')}. Those runs have no terminal and no input.`
  const working = attempts.filter(({ verdict }) => verdict === 'works').length
  const result =
    working > 0 ? `${working} ${working === 1 ? 'works' : 'work'}` : `none ${stopped ? 'was shown to work' : 'works'}`
  return `${result}. With no change, ${rate.failed} of ${counted(rate.of, 'run')} failed, so a fix had to pass ${needed}.${end}`
}
