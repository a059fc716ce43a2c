// What a check adds to the findings: the target, and the answer for each use.

import { workaroundIn } from '../../diagnose/finding.js'
import { isOwnCode } from '../../installed/folders.js'
import { ownerOf } from '../../installed/owner.js'
import type { Cell } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import type { Cause, Finding } from '../../model/finding.js'
import { type Flaw, flawWords } from '../../model/flaw.js'
import { hasNotice, mayLeak } from '../../model/notices.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { LOAD, type Target } from '../../model/target.js'
import type { UseId } from '../../model/uses.js'
import type { FaultLog } from '../../record/fault-log.js'
import { runtimeArguments, targetArguments } from '../target/target-arguments.js'
import type { Untested } from '../uses/answers.js'
import { answerUsesByRuntime } from '../uses/by-runtime.js'
import { flawFinding } from './flaw-finding.js'
import { isLeftOpen, joinedReach } from './tests.js'

export interface CheckContext {
  /** The target as the user wrote it. */
  name: string
  target: Target
  loadFile: string
  binaries: string[]
  untested: Untested
  /** The workloads that throw even in a serial call. */
  throwing: string[]
  /** The uses to answer for. */
  uses: readonly UseId[]
  cells: Cell[]
  /** Those that were found before the cells ran. */
  flaws?: Flaw[]
  faults: FaultLog
}

export function summarizeCheck(result: RunResult, context: CheckContext): RunResult {
  const { name, target, loadFile, binaries, cells, faults } = context
  const findings = result.findings.flatMap((finding) => {
    const own = cells.filter(({ id }) => finding.cells.includes(id))
    if (own.length === 0) return []
    const { signature, reproduction } = finding
    const cause = finding.cause ?? unknownCause(finding, own, context)
    return { signature, cause, cells: finding.cells.filter((id) => own.some((cell) => cell.id === id)), reproduction }
  })
  const explained = ({ blame, ...cell }: CellResult): CellResult => ({
    ...cell,
    cause:
      cell.cause ?? findings.find((one) => one.cause.code === 'unknown' && one.cells.includes(cell.id))?.cause ?? null,
    // Everyone expects the target, so there is something to say only if the culprit is another package.
    ...(cell.culprit && target.name !== null && cell.culprit.package !== target.name && { blame }),
  })
  const planned = cells.map(({ mode, workload, runtime, command }) => ({
    mode,
    isTests: command !== undefined,
    workload: workload.name,
    runtime: runtime.label,
  }))
  const allFlaws = [...(context.flaws ?? []), ...result.cells.flatMap(({ flaw }) => flaw ?? [])]
  const flaws = [...groupBy(allFlaws, ({ workload, kind }) => `${kind} ${workload}`).values()].map(([first]) => first)
  // The faults of a flawed workload count, but its passes earn no tick.
  const unproven = new Map([
    ...context.untested,
    ...flaws.map((flaw) => [flaw.workload, flawWords(flaw).does] as const),
  ])
  const reach = joinedReach(result.cells)
  return {
    ...result,
    cells: result.cells.map(explained),
    check: {
      // A path such as "." would make a poor title for a package.
      target: target.name !== null && /^[./]+$/.test(name) ? target.name : name,
      specifier: target.name === null ? null : target.specifier,
      version: target.version,
      targetArguments: [...targetArguments(name, target, cells[0]?.sanitizer ?? null), ...runtimeArguments(cells)],
      esModule: loadFile.endsWith('.mjs'),
      binaries,
      owners: binaries
        .map((file) => ownerOf(file))
        .map(({ binary, package: name, version }) => ({ binary, package: name, version })),
      callsTested: result.cells.some(
        ({ workload, outcome, flaw, tests }) =>
          workload !== LOAD &&
          (outcome !== 'skipped' || flaw || tests?.reached.length) &&
          !context.untested.has(workload),
      ),
      ...(reach && { tests: reach }),
      ...(flaws.length > 0 && { flaws }),
      findings,
      uses: answerUsesByRuntime(judgedCells(result.cells, faults), planned, unproven, context.uses),
    },
  }
}

/** A check that could not test what it was asked to exits with 3, unless it found a fault. Flaws join its findings. */
export function withUntestedExit(result: RunResult, workloads: string[] | undefined, needsEachUse = false): RunResult {
  if (result.check === null) return result
  const { callsTested, flaws = [] } = result.check
  const asksOnlyToLoad = workloads?.every((name) => name.toLowerCase() === LOAD) ?? false
  const open = result.check.uses.filter(({ verdict }) => verdict === 'not-tested')
  const hasNoAnswer =
    result.cells.some((cell) => hasNotice(cell, 'runner-lacks-mode')) && open.length === result.check.uses.length
  const isOpen = hasNoAnswer || (needsEachUse && !asksOnlyToLoad && open.length > 0) || result.cells.some(isLeftOpen)
  const isUntested =
    result.exitCode === 0 && (flaws.length > 0 || isOpen || mayLeak(result) || !(callsTested || asksOnlyToLoad))
  const findings = [...result.findings, ...flaws.map(flawFinding)]
  return { ...result, findings, ...(isUntested && { ok: false, exitCode: 3 }) }
}

/** The cells, each with the faults of all its trials. */
export const judgedCells = (cells: CellResult[], log: FaultLog): CellResult[] =>
  cells.map((cell) => ({ ...cell, faults: log.of(cell.id).map(({ facts }) => facts.fault) }))

/** Where to start, when no cause fits. */
function unknownCause({ fixes, example }: Finding, cells: Cell[], { target, throwing }: CheckContext): Cause {
  const remedy = cells.every(({ workload }) => throwing.includes(workload.name))
    ? 'It fails without any threads or child processes, so first check how the workload calls it.'
    : isOwnCode(target.entry)
      ? 'Start from the evidence in this report. In native code, a build with -g gives source lines, and a sanitizer finds memory errors and races.'
      : 'Send this report to the maintainer, with the reproduction if there is one.'
  const condition = example.faults[0]?.condition ?? null
  const evidence = 'The evidence fits no known cause.'
  return { code: 'unknown', evidence, suspected: false, condition, remedy, workaround: workaroundIn(fixes) }
}
