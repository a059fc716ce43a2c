// A scan's table of packages by uses.

import type { RunResult, ScanEntry, UseAnswer } from '../../model/result.js'
import { type Block, said } from './blocks.js'
import { checkTitle, useVerdict } from './check.js'
import type { Status } from './status.js'
import { failedTestsOutput, testsInScan } from './tests.js'

const MARKS = {
  faults: { mark: '✗', meaning: 'faults in plain use' },
  'call-in-flight': { mark: '(✗)', meaning: 'faults only if a worker or test file ends during a call' },
  'stopped-while-loading': { mark: '!', meaning: 'faults only if a worker is stopped while it loads' },
  'no-faults-seen': { mark: '✓', meaning: 'no faults seen' },
  'not-tested': { mark: '-', meaning: 'not tested' },
}

export interface ScanTable {
  uses: string[]
  rows: { title: string; marks: { mark: string; status: Status; detail: string }[]; note: string }[]
  legend: string[]
}

const markOf = ({ verdict, condition }: UseAnswer) => MARKS[condition ?? verdict]

export function scanTable({ scan = [] }: RunResult): ScanTable {
  const used = scan.flatMap(({ uses }) => uses.map(markOf))
  return {
    uses: scan[0]?.uses.map(({ id }) => id) ?? [],
    rows: scan.map((entry) => ({
      title: checkTitle(entry),
      marks: entry.uses.map((answer) => {
        const { status, label } = useVerdict(answer)
        return { mark: markOf(answer).mark, status, detail: `${label}: ${answer.detail}` }
      }),
      note: noteOn(entry),
    })),
    legend: Object.values(MARKS).flatMap((one) => (used.includes(one) ? `${one.mark} ${one.meaning}` : [])),
  }
}

function noteOn({ problem, lacksBinary, brokenWorkload, runtimeProblems, callsTested, binaries }: ScanEntry): string {
  if (brokenWorkload) return 'broken workload'
  if (problem !== null) return lacksBinary ? 'no binary' : 'cannot load'
  if (runtimeProblems.length > 0) return `cannot load on ${runtimeProblems.map(({ runtime }) => runtime).join(', ')}`
  if (callsTested) return ''
  return binaries.length > 0 ? 'loading only' : 'binary not loaded'
}

function judgedText(project: ScanEntry['projectUses']): string | null {
  if (project === undefined) return null
  const { uses, runners, threadPool, startsWorkers } = project
  const workers = threadPool
    ? `depends on ${threadPool}`
    : startsWorkers
      ? `starts workers in ${startsWorkers}`
      : 'starts no worker threads'
  return `This project tests with ${new Intl.ListFormat('en-GB').format(runners)}, and ${workers}. So only these uses can fail the scan: ${uses.join(', ')}. To choose others, add --for.`
}

export function scanNotes({ scan = [], notices, cells }: RunResult): Block[] {
  const hasTick = scan.some(({ uses }) => uses.some(({ verdict }) => verdict === 'no-faults-seen'))
  return [
    ...scan.flatMap((entry) => testsInScan(entry, cells)),
    ...failedTestsOutput(cells),
    ...said(judgedText(scan[0]?.projectUses), 'Note'),
    ...[...new Set(notices)].flatMap((notice) => said(notice, 'Note')),
    ...said(hasTick ? 'A scan runs few trials, and can miss a rare fault. For more: npx isomatrix check NAME' : null),
  ]
}
