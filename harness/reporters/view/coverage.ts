// What a run covered and what it did not, each said once. The figures for every cell are in the JSON.

import { basename } from 'node:path'
import { groupBy, sum } from '../../model/collections.js'
import { hasNotice } from '../../model/notices.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CellResult, CheckSummary, RunResult } from '../../model/result.js'
import { type Block, detail, said } from './blocks.js'
import { checkTitle, workloadToWrite } from './check.js'
import { cellName, isLoading, ownerOf, withPackages } from './names.js'
import { boundText, boundTrials, statusOf, tellsRate } from './status.js'
import { failedTestsOutput, reachBlocks } from './tests.js'

const MAX_NAMES = 4

const distinct = (texts: string[]): string[] => [...new Set(texts)]

export function coverage(run: RunResult): Block[] {
  const { check } = run
  const ran = run.cells.filter(({ outcome }) => outcome !== 'skipped')
  const clean = ran.filter((cell) => statusOf(cell) === 'passed')
  const tested = [check && scopeOf(check, ran, run), bound(clean, check !== null)].filter(Boolean).join(' ')
  // Beside a fault, it is enough to say what was left out.
  const hasFault = check !== null && run.findings.some(({ fails }) => fails)
  const blocks = [
    ...detail([...said(tested, 'Tested'), ...said(swept(ran, run), 'Also tested')], hasFault),
    ...(check ? reachBlocks(check) : []),
    ...gaps(clean, run).flatMap((gap) => said(gap, 'Not tested')),
  ]
  return [
    ...(check ? detail(nativeCode(check, run), hasFault && check.binaries.length > 0) : []),
    ...withPackages(blocks, run),
    ...failedTestsOutput(run.cells),
    ...(check && !check.callsTested && !check.tests ? workloadToWrite(check) : []),
  ]
}

function scopeOf(check: CheckSummary, ran: CellResult[], run: RunResult): string | null {
  const workloads = distinct(ran.filter((cell) => !isLoading(cell)).map(({ workload }) => `"${workload}"`))
  const isShipped = hasNotice(run, 'shipped-calls')
  const calls = isShipped ? "isomatrix's built-in calls for it" : `the calls of ${someOf(workloads, MAX_NAMES)}`
  const what = [...(ran.some(isLoading) ? ['loading'] : []), ...(check.callsTested ? [calls] : [])].join(', and ')
  const trials = counted(sum(ran.map((cell) => (cell.sweep ? 0 : cell.trials.total))), 'trial')
  const runtimes = distinct(ran.map(({ runtime }) => runtime)).join(', ')
  return what === '' ? null : `${what},${ran.every(({ sweep }) => sweep) ? '' : ` with ${trials}`} on ${runtimes}.`
}

function nativeCode(check: CheckSummary, run: RunResult): Block[] {
  const binaries = check.binaries.map((file) => {
    const owner = ownerOf(file, run)
    return owner === null ? basename(file) : `${owner} (${basename(file)})`
  })
  return binaries.length > 0
    ? said(binaries.join(', '), 'Native code')
    : said(`${checkTitle(check)} loaded no native code.`)
}

/** The weakest bound holds for every clean cell. It is given only if it rules something out. */
function bound(clean: CellResult[], isCheck: boolean): string | null {
  const counting = clean.filter(({ sweep, trials }) => !sweep && boundTrials(trials) > 0)
  const [weakest, ...others] = counting.sort((a, b) => boundTrials(a.trials) - boundTrials(b.trials))
  if (weakest === undefined) return null
  const cells = counted(counting.length, 'clean cell')
  if (tellsRate(weakest.trials))
    return `${cells}${others.length > 0 ? ', each with at least' : ', with'} ${boundText(weakest)}.`
  const caution = 'A rare fault may need more: add --repeat or --duration.'
  const trials = counted(sum(counting.map((cell) => cell.trials.total)), 'trial')
  return isCheck ? caution : `${cells}, ${trials} in all. ${caution}`
}

function swept(ran: CellResult[], { check }: RunResult): string | null {
  const sweeps = ran.filter(({ sweep }) => sweep?.sites.stopped)
  const placeOf = (cell: CellResult) => (check === null ? cell.id : isLoading(cell) ? 'loading' : 'calls')
  const parts = [...groupBy(sweeps, placeOf)].map(([place, cells], index) => {
    const [stopped, found] = (['stopped', 'found'] as const).map((key) =>
      sum(cells.map(({ sweep }) => sweep?.sites[key] ?? 0)),
    )
    return `${stopped} of ${found}${index === 0 ? ' places' : ''} in ${place}`
  })
  return parts.length > 0 ? `stopping a worker where it calls Node-API, at ${someOf(parts, MAX_NAMES)}.` : null
}

/** The binaries of which a sweep saw only a part. */
export function usingV8({ cells }: RunResult): string[] {
  const swept = cells.filter(({ outcome }) => outcome !== 'skipped')
  return distinct(swept.flatMap(({ sweep }) => sweep?.usingV8 ?? []).map((file) => basename(file)))
}

function gaps(clean: CellResult[], run: RunResult): string[] {
  const names = (cells: CellResult[]) => someOf(distinct(cells.map((cell) => cellName(cell, run))), MAX_NAMES)
  const hasCalls = (cell: CellResult) => run.check === null || !isLoading(cell)
  const uncounted = clean.filter(({ trials }) => trials.total === 0)
  const unmet = clean.filter((cell) => hasCalls(cell) && cell.trials.total > 0 && boundTrials(cell.trials) === 0)
  const unswept = sum(run.cells.map(({ sweep }) => (sweep ? sweep.sites.cut + sweep.sites.notReached : 0)))
  const isCut = run.cells.some((cell) => hasNotice(cell, 'sweep-cut'))
  const skipped = groupBy(
    run.cells.filter((cell) => statusOf(cell) === 'skipped'),
    ({ message }) => message ?? 'no reason given',
  )
  return [
    ...[...skipped].map(([why, cells]) => `${names(cells)}. ${why}`),
    uncounted.length > 0 && `${names(uncounted)}, where no trial counted.`,
    unmet.length > 0 && `${names(unmet)}: every stop fell between calls.`,
    unswept > 0 &&
      `stopping a worker at ${counted(unswept, 'more place')} in the addon.${isCut ? ' For those, use --mode stop-sweep.' : ''}`,
    ...usingV8(run).map(
      (file) => `what ${file} asks of V8 directly. The stops and the checks for misuse see only Node-API.`,
    ),
  ].filter((gap) => gap !== false)
}
