// The one way from a run's faults to its findings. Commands differ only in their budget of experiments.

import type { Cell } from '../model/cell.js'
import { groupBy } from '../model/collections.js'
import type { RunListener } from '../model/events.js'
import type { Finding } from '../model/finding.js'
import type { CellResult, Explanation, RunResult } from '../model/result.js'
import type { Occurrence } from '../record/fault-log.js'
import { FaultLog, MOST_PER_CELL } from '../record/fault-log.js'
import { byUrgency } from '../record/join-findings.js'
import { marksAgree, marksOf } from '../record/marks.js'
import type { RunRecord } from '../record/read.js'
import { isFault, isHang } from '../verdict/facts.js'
import { isSameFault, stablePart } from '../verdict/signature.js'
import { type Budget, createExperiments } from './experiments.js'
import { findingOf, type Reproduce } from './finding.js'
import { bugsIn } from './group.js'
import { withRacesJoined } from './race.js'
import { withUnawaitedCalls } from './unawaited.js'

/** Without a budget it runs nothing, and goes by the trials of the run's own cells. */
export async function explain(
  result: RunResult,
  { cells: planned, faults: log }: { cells: Cell[]; faults: FaultLog },
  budget?: Budget & { reproduce?: Reproduce; joinsRaces?: boolean },
): Promise<RunResult> {
  const occurrences = result.cells.flatMap(({ id }) => log.of(id))
  if (occurrences.length === 0 && log.unawaited.length === 0) return result
  budget?.say?.('Looking for causes, and confirming workarounds and reproductions')
  const experiment = createExperiments(planned, result.cells, log, budget)
  const found: Finding[] = []
  const bugs = await bugsIn(occurrences, experiment)
  for (const bug of budget?.joinsRaces ? await withRacesJoined(bugs, experiment) : bugs)
    found.push(await findingOf(bug, experiment, budget?.reproduce))
  // A command that only exits with an error has said why itself.
  const telling = found.filter(({ outcome, cause }) => outcome !== null || cause !== null)
  const findings = byUrgency(withUnawaitedCalls(withinRecordedPlaces(telling, occurrences), log.unawaited))
  const cells = result.cells.map((cell) => withFindings(cell, findings, log))
  const isJudged = result.complete && result.exitCode <= 1
  const exitCode = isJudged ? Number(cells.some(({ ok }) => !ok)) : result.exitCode
  return { ...result, ok: exitCode === 0, exitCode, findings, cells }
}

/** The result, with findings that a later step has added to. */
export function withAllFindings(result: RunResult, findings: Finding[], log: FaultLog): RunResult {
  const cells = result.cells.map(({ advice: _, ...cell }) => withFindings(cell, findings, log))
  return { ...result, findings, cells }
}

/** A run that was killed has not explained its faults. */
export const explainRecord = async ({ result, header, faults }: RunRecord): Promise<RunResult> =>
  faults ? explain(result, { cells: header.cells, faults }) : result

/**
 * In another build of a stripped binary, offsets cannot tell which fault is the known one. But one with other marks is
 * new, and so are those that outnumber the recorded ones.
 */
function withinRecordedPlaces(findings: Finding[], occurrences: Occurrence[]): Finding[] {
  const recorded = [...new Set(occurrences.flatMap(({ cell }) => cell.known ?? []))]
  const alike = (signature: string) => recorded.filter((known) => isSameFault(known.signature ?? '', signature))
  const moved = findings.filter(
    ({ standing, signature }) =>
      standing === 'known' && alike(signature).length > 0 && !recorded.some((known) => known.signature === signature),
  )
  const fitting = moved.filter(({ signature }) => {
    const seen = occurrences.flatMap(({ facts }) => (facts.fault.signature === signature ? marksOf(facts) : []))
    return alike(signature).some((known) => marksAgree(known, seen))
  })
  const known = [...groupBy(fitting, ({ signature }) => stablePart(signature)).values()]
    .filter((same) => same.length <= new Set(alike(same[0].signature).map(({ signature }) => signature)).size)
    .flat()
  return findings.map((one) =>
    moved.includes(one) && !known.includes(one) ? { ...one, standing: 'new', fails: true } : one,
  )
}

/** Fills a cell's own fields from its findings. With known faults, the findings also have the last word on `ok`. */
function withFindings(cell: CellResult, all: Finding[], log: FaultLog): CellResult {
  const occurrences = log.of(cell.id)
  const findings = all.filter(({ cells }) => cells.includes(cell.id))
  const has = ({ signature, symptoms }: Finding, wanted = ''): boolean => [signature, ...symptoms].includes(wanted)
  const shown = findings.find((finding) =>
    has(finding, cell.faults.find(({ message }) => message === cell.message)?.signature),
  )
  const isWhole =
    occurrences.length < MOST_PER_CELL &&
    !cell.trials.outcomes['harness-error'] &&
    !(occurrences[0]?.cell.command && cell.trials.outcomes.exited)
  // Findings that are not the whole story can still fail a cell, but cannot clear it.
  const hasSay = occurrences[0]?.cell.known && findings.length > 0 && (isWhole || cell.ok)
  const ok = hasSay ? !findings.some(({ fails }) => fails) : cell.ok
  const unexpected = ok ? 0 : cell.trials.unexpected || Math.max(...findings.map(({ counts }) => counts[cell.id] ?? 0))
  const byCulprit = findings.flatMap((finding) => {
    const { trial } = occurrences.find(({ facts }) => has(finding, facts.fault.signature)) ?? {}
    return trial ? { ...trial, ...explanationOf(finding), count: finding.counts[cell.id] ?? 0 } : []
  })
  return {
    ...cell,
    ...(ok !== cell.ok && { ok, trials: { ...cell.trials, unexpected } }),
    ...(shown && explanationOf(shown)),
    ...(new Set(byCulprit.map(({ trial }) => trial)).size > 1 && { byCulprit }),
  }
}

function explanationOf({ cause, culprit, blame, fixes, next, example }: Finding): Explanation {
  const { text, lines } = fixes.find((fix) => fix.lines) ?? {}
  const now = text && lines ? { text, lines } : null
  return {
    cause,
    culprit,
    ...(blame.reason && { blame }),
    ...((now || next || example.scene) && { advice: { now, next } }),
  }
}

/**
 * Tells of each finding while the run goes on, from one trial's evidence. A fault is told at its cell's second trial that
 * shows it, or at the first if that may be the last.
 */
export function tellEarly(
  cells: Cell[],
  tell: (finding: Finding) => void,
): { listener: RunListener; told(): Promise<void> } {
  const log = new FaultLog()
  const experiment = createExperiments([], [], log)
  const signatures = new Set<string>()
  let told = Promise.resolve()
  const listener: RunListener = (event) => {
    if (event.type !== 'trial-end' || event.result.ok || !isFault(event.result)) return
    log.add(cells.find(({ id }) => id === event.cell) as Cell, event.result)
    for (const one of log.of(event.cell)) {
      const { signature } = one.facts.fault
      const isSure = one.trials.length > 1 || one.cell.repeat === 1 || isHang(one.facts.fault)
      if (!isSure || signatures.has(signature)) continue
      signatures.add(signature)
      const finding = () => findingOf({ signature, occurrences: [one], misuse: null }, experiment)
      // The final explanation makes the same steps, and reports it if one fails.
      told = told.then(finding).then(
        (found) => void (found.fails && tell(found)),
        () => {},
      )
    }
  }
  return { listener, told: () => told }
}
