// After a fix: which faults of the last check of this target did not come again.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { trialsToTell } from '../../diagnose/rates.js'
import { orElse } from '../../host/or-else.js'
import type { Cell } from '../../model/cell.js'
import { sum } from '../../model/collections.js'
import type { Finding } from '../../model/finding.js'
import type { CellResult, GoneFault, RunResult } from '../../model/result.js'
import { LATEST, RUNS_FOLDER } from '../../record/layout.js'
import { type RunRecord, readRecord } from '../../record/read.js'
import { isSameFault } from '../../verdict/signature.js'

export function withGoneFaults(result: RunResult, planned: Cell[]): RunResult {
  const { check } = result
  const last = check && result.complete ? lastCheck(check.target, result.folder) : null
  const gone = last ? goneFaults({ ...last.result, planned: last.header.cells }, { ...result, planned }) : []
  return check && gone.length > 0 ? { ...result, check: { ...check, gone } } : result
}

/** The folders' names sort by time. */
function lastCheck(target: string, own: string | null): RunRecord | null {
  const names = orElse([], () => readdirSync(RUNS_FOLDER)).filter((name) => name !== LATEST && !own?.endsWith(name))
  for (const name of names.sort().reverse()) {
    const record = orElse(null, () => readRecord(join(RUNS_FOLDER, name)))
    if (record?.result.check?.target === target) return record
  }
  return null
}

type Checked = Pick<RunResult, 'findings' | 'cells'> & { planned: Cell[] }

/** A fault counts only if each cell that showed it has run the same calls again, and passed. */
export function goneFaults(before: Checked, now: Checked): GoneFault[] {
  const signaturesOf = ({ signature, symptoms }: Finding): string[] => [signature, ...symptoms]
  const current = now.findings.flatMap(signaturesOf)
  const subjectOf = ({ planned }: Checked, id: string): string => {
    const { workload, command, runtime, sanitizer } = planned.find((cell) => cell.id === id) ?? {}
    return JSON.stringify([workload?.name, command?.argv, runtime?.label, sanitizer])
  }
  const reachesAsMuch = ({ id, tests }: CellResult): boolean =>
    (before.cells.find((cell) => cell.id === id)?.tests?.reached ?? []).every((name) => tests?.reached.includes(name))
  return before.findings.flatMap((finding) => {
    const isBack = signaturesOf(finding).some((one) => current.some((other) => isSameFault(one, other)))
    const again = now.cells.filter(
      (cell) =>
        finding.cells.includes(cell.id) &&
        subjectOf(before, cell.id) === subjectOf(now, cell.id) &&
        reachesAsMuch(cell),
    )
    const hasPassed = again.length === finding.cells.length && again.every(({ outcome }) => outcome === 'passed')
    if (!finding.fails || finding.outcome === null || isBack || !hasPassed || again.length === 0) return []
    const [sweeps, others] = [again.filter(({ sweep }) => sweep), again.filter(({ sweep }) => !sweep)]
    const trials = trialsIn(others)
    const then = trialsIn(before.cells.filter(({ id }) => others.some((cell) => cell.id === id)))
    const rate = sum(others.map(({ id }) => finding.counts[id] ?? 0)) / Math.max(1, then)
    // A sweep chooses its stops, so one that got to its end leaves nothing to luck.
    const isSure = sweeps.some(({ sweep }) => sweep?.sites.cut === 0) || trials >= (trialsToTell(rate) ?? Infinity)
    const stops = sum(sweeps.map(({ sweep }) => sweep?.sites.stopped ?? 0))
    return { signature: finding.signature, cause: finding.cause?.code ?? null, stops, trials, isSure }
  })
}

const trialsIn = (cells: CellResult[]): number =>
  sum(cells.map(({ trials }) => trials.total - (trials.betweenCalls ?? 0)))
