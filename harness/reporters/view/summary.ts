import { constants } from 'node:os'
import { mayLeak } from '../../model/notices.js'
import { counted, duration } from '../../model/quantities.js'
import type { RunResult } from '../../model/result.js'
import { marked, STATUSES, type Status, statusOf } from './status.js'

export interface Summary {
  /** True only if nothing at all speaks against the run. */
  green: boolean
  verdict:
    | 'OK'
    | 'OK, BUT FAULTS SEEN'
    | 'CALLS NOT TESTED'
    | 'NOT FULLY TESTED'
    | 'OK, BUT NO USE FULLY TESTED'
    | 'OK, BUT NOT ALL TESTED'
    | 'FAILED'
    | 'INCOMPLETE'
  counts: { status: Status; count: number }[]
  /** The marks that the run's cells have, each with its meaning. */
  legend: string[]
  /** Such as `80 cells: 75 passed, 5 faulted as expected`. */
  tally: string
  /** Such as `seed 7, 3.2 s`. */
  facts: string
  /** What is wrong with the run as a whole, beyond its failed cells. */
  problem: string | null
}

export function summaryOf(run: RunResult): Summary {
  const statuses = [...run.cells.map(statusOf), ...run.unfinished.map(() => statusOf(null))]
  const counts = (Object.keys(STATUSES) as Status[])
    .map((status) => ({ status, count: statuses.filter((other) => other === status).length }))
    .filter(({ count }) => count > 0)
  const parts = counts.map(({ status, count }) => `${count} ${STATUSES[status].label}`)
  const problem = problemOf(run)
  const green = problem === null && !statuses.includes('failed') && !run.findings.some(({ fails }) => fails)
  return {
    green,
    verdict: green ? greenVerdict(run) : otherVerdict(run),
    counts,
    legend: counts.map(({ status }) => marked(status)),
    tally: `${counted(statuses.length, 'cell')}${parts.length > 0 ? ': ' : ''}${parts.join(', ')}`,
    facts: `seed ${run.seed}, ${duration(run.durationMs)}`,
    problem,
  }
}

/** What a bug report needs to say about where the run was made. It leaves out the host's name. */
export function environment({ provenance, cells }: RunResult): string | null {
  if (provenance === null) return null
  const { versions, host, gitCommit } = provenance
  const runtimes = new Set(cells.map((cell) => cell.runtime))
  const machine = `${host.platform} ${host.arch}, ${counted(host.cores, 'core')}`
  const commit = gitCommit === null ? [] : [`commit ${gitCommit.slice(0, 12)}`]
  return [`isomatrix ${versions.isomatrix}`, ...runtimes, machine, ...commit].join(', ')
}

/** A check that had nothing to fail on must not read as a pass. */
function greenVerdict({ check, scan, findings, gaps = [] }: RunResult): Summary['verdict'] {
  if ((check || scan) && findings.length > 0) return 'OK, BUT FAULTS SEEN'
  if (
    gaps.length > 0 ||
    scan?.some(({ callsTested, uses }) => !callsTested || uses.some(({ verdict }) => verdict === 'not-tested'))
  )
    return 'OK, BUT NOT ALL TESTED'
  if (check === null) return 'OK'
  if (!check.callsTested) return 'CALLS NOT TESTED'
  return check.uses.every(({ verdict }) => verdict === 'not-tested') ? 'OK, BUT NO USE FULLY TESTED' : 'OK'
}

function otherVerdict(run: RunResult): Summary['verdict'] {
  if (isIncomplete(run)) return 'INCOMPLETE'
  if (!isUntestedCheck(run)) return 'FAILED'
  return run.check?.callsTested ? 'NOT FULLY TESTED' : 'CALLS NOT TESTED'
}

export const isUntestedCheck = ({ check, exitCode }: RunResult): boolean => check !== null && exitCode === 3

function isIncomplete(run: RunResult): boolean {
  return !run.complete || run.unfinished.length > 0
}

function problemOf(run: RunResult): string | null {
  const signal = Object.entries(constants.signals).find(([, number]) => number === run.exitCode - 128)?.[0]
  if (isIncomplete(run)) {
    const missing =
      run.unfinished.length > 0 && !run.check && !run.scan
        ? `, with no result for ${counted(run.unfinished.length, 'cell')}`
        : ''
    return `The run is incomplete: it was stopped${signal ? ` by ${signal}` : ' early'}${missing}.`
  }
  if (signal) return `The run was stopped by ${signal}.`
  if (run.exitCode === 4) return 'The harness or its environment failed, which says nothing about the code under test.'
  if (run.cells.some((cell) => !cell.ok)) return null
  if (run.scan && run.exitCode === 0) return null
  if (run.check?.firstFaulty) return `Version ${run.check.version} passed, but ${run.check.firstFaulty} has faults.`
  if (isUntestedCheck(run) && run.check?.flaws)
    return 'The workload kept the package from being tested. Change it, and check again.'
  if (isUntestedCheck(run) && run.check?.tests && !mayLeak(run))
    return run.check.callsTested
      ? 'The tests gave no answer for some uses: see "Not tested". To ask only about the others, add --for.'
      : 'The tests made no call of the package. Give a command whose tests call it.'
  if (run.scan?.some(({ tests }) => tests) && run.exitCode === 3) return 'The tests called none of the addons.'
  if (run.cells.every((cell) => cell.outcome === 'skipped'))
    return run.check || run.scan ? 'Nothing could be run.' : 'No cell ran.'
  if (isUntestedCheck(run) && mayLeak(run)) return 'The process was still growing when time ran out. Raise --timeout.'
  if (isUntestedCheck(run))
    return 'No call of the package was tested. Give a workload that calls it, or ask only for loading with --workload load.'
  return run.ok && run.exitCode === 0 ? null : `The run failed with exit code ${run.exitCode}.`
}
