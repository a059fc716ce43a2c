import { contrastsFromGrid, createContrastRunner } from '../../diagnose/contrast.js'
import { findCulprit } from '../../diagnose/culprit.js'
import { isFault } from '../../diagnose/evidence.js'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import type { FaultLog } from '../../diagnose/fault-log.js'
import { type DiagnosedFault, findCauses, statedCause } from '../../diagnose/findings.js'
import { faultCount } from '../../diagnose/rates.js'
import { reproduce } from '../../diagnose/reproduce/reproduce.js'
import { isOwnCode } from '../../installed/folders.js'
import { createOwnerFinder, type Owner } from '../../installed/owner.js'
import type { Cell } from '../../model/cell.js'
import { easiest } from '../../model/condition.js'
import { type Notice, withNotices } from '../../model/notices.js'
import type { Cause, CellResult, CheckSummary, RunResult } from '../../model/result.js'
import { LOAD, type Target } from '../../model/target.js'
import type { UseId } from '../../model/uses.js'
import { runtimeArguments, targetArguments } from '../target/target-arguments.js'
import type { Untested } from '../uses/answers.js'
import { answerUsesByRuntime } from '../uses/by-runtime.js'

export interface CheckContext {
  /** The target as the user wrote it. */
  name: string
  target: Target
  loadFile: string
  binaries: string[]
  untested: Untested
  /** The uses to answer for. */
  uses: readonly UseId[]
  cells: Cell[]
  log: FaultLog
  runner: ExtraTrialRunner
  say(message: string): void
  /** Runs no more trials: no contrast runs, and no reproductions. */
  fromGridAlone?: boolean
  ownerOf?: (binary: string) => Owner
}

/** Adds causes, workarounds, reproductions and the answer for each use to the grid's result. */
export async function summarizeCheck(result: RunResult, context: CheckContext): Promise<RunResult> {
  const { name, target, loadFile, binaries, cells, log, runner } = context
  const grid = cells.flatMap((cell) =>
    result.cells.filter(({ id }) => id === cell.id).map((ended) => ({ cell, result: ended })),
  )
  if (!runner.signal.aborted && result.cells.some(({ trials }) => faultCount(trials.outcomes) > 0)) {
    context.say('Looking for causes, and confirming workarounds and reproductions')
  }
  const run = context.fromGridAlone
    ? contrastsFromGrid(loadFile, grid)
    : createContrastRunner(runner, loadFile, grid, context.say)
  const { findings, hidden } = await findCauses(grid, { log, files: binaries, isOwn: isOwnCode(target.entry), run })

  const reported: CheckSummary['findings'] = []
  const causes = new Map<string, Cause>()
  for (const finding of [...findings, ...hidden]) {
    const { cause, faults } = finding
    const earlier = reported.filter((other) => other.cause.code === cause.code).length
    const file = earlier === 0 ? cause.code : `${cause.code}-${earlier + 1}`
    const runFolder = context.fromGridAlone ? null : result.folder
    const reproduction =
      runFolder === null ? null : await reproduce(finding, file, { target, binaries, runner, runFolder })
    const causeIn = (fault: DiagnosedFault): Cause => ({ ...cause, ...statedCause(fault, reproduction) })
    if (findings.includes(finding)) for (const fault of faults) causes.set(fault.cell.id, causeIn(fault))
    reported.push({
      cause: { ...causeIn(faults[0] as DiagnosedFault), condition: easiest(faults.map(({ condition }) => condition)) },
      cells: faults.map(({ cell }) => cell.id),
      reproduction,
    })
  }

  const alsoSeen = reported.slice(findings.length).map(
    ({ cause: { code, suspected = false, evidence, remedy }, cells: [cell = ''] }): Notice => ({
      code: 'other-trials',
      data: { cell, cause: code, suspected, evidence, fix: remedy },
    }),
  )
  const judged = result.cells.map((cell) => ({ ...cell, faults: log.of(cell).flatMap(({ faults }) => faults) }))
  const ownerOf = context.ownerOf ?? createOwnerFinder(process.cwd())
  const withCulprit = (cell: CellResult): CellResult => {
    if (!isFault(cell)) return cell
    const isKnown = cell.cause !== null && cell.cause.code !== 'unknown' && !cell.cause.suspected
    const { culprit, blame } = findCulprit(cell, ownerOf, isKnown)
    // Everyone expects the target, so a report speaks of the culprit only if it is another package.
    return { ...cell, culprit, ...(culprit && target.name !== null && culprit.package !== target.name && { blame }) }
  }
  const planned = cells.map(({ mode, workload, runtime }) => ({
    mode,
    workload: workload.name,
    runtime: runtime.label,
  }))
  return {
    ...withNotices(result, alsoSeen),
    cells: result.cells.map((cell) => withCulprit({ ...cell, cause: causes.get(cell.id) ?? cell.cause })),
    check: {
      // A path such as "." would make a poor title for a package.
      target: target.name !== null && /^[./]+$/.test(name) ? target.name : name,
      specifier: target.name === null ? null : target.specifier,
      version: target.version,
      targetArguments: [...targetArguments(name, target, cells[0]?.sanitizer ?? null), ...runtimeArguments(cells)],
      esModule: loadFile.endsWith('.mjs'),
      binaries,
      owners: binaries.map(ownerOf).map(({ binary, package: name, version }) => ({ binary, package: name, version })),
      callsTested: planned.some(({ workload }) => workload !== LOAD && !context.untested.has(workload)),
      findings: reported,
      uses: answerUsesByRuntime(judged, planned, context.untested, context.uses),
    },
  }
}
