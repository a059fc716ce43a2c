// How recorded faults bear on a check, and how a check adds to them.

import type { FaultLog } from '../diagnose/fault-log.js'
import type { Cell } from '../model/cell.js'
import type { Expectation } from '../model/outcome.js'
import type { CellResult, RunResult } from '../model/result.js'
import { createMask } from '../record/secrets/mask.js'
import { shellWord } from '../reporters/text/shell.js'
import { type KnownFault, type KnownFaults, writeKnownFaults } from './known-faults-file.js'
import { isShipped } from './shipped/shipped.js'

/** What `--expect` gave. */
export type Expected = KnownFaults & { file: string }

/** With a `recordFile`, writes the faults seen and those expected to it. Without, says which expected ones did not show. */
export function withKnownFaults(
  result: RunResult,
  { expected, recordFile, log }: { expected: Expected | null; recordFile: string | undefined; log: FaultLog },
): RunResult {
  const known = expected?.faults ?? []
  const notice = (text: string) => ({ ...result, notices: [...result.notices, text] })
  if (recordFile === undefined) {
    const quiet = result.cells.filter(
      ({ id, outcome }) => outcome === 'passed' && known.some(({ cell }) => cell === id),
    )
    if (quiet.length === 0) return result
    return notice(
      `No recorded fault showed in ${quiet.map(({ id }) => id).join(', ')}. If they are fixed, record again.`,
    )
  }
  if (!result.complete || result.exitCode > 1) return notice(`${recordFile} was not written: the run did not finish.`)
  const seen = faultsSeen(result.cells, log)
  const covers = {
    modes: [...result.cells.map(({ mode }) => mode), ...(expected?.covers.modes ?? [])],
    workloads: [...result.cells.map(({ workload }) => workload), ...(expected?.covers.workloads ?? [])],
  }
  const count = writeKnownFaults(recordFile, {
    target: createMask().output(result.check?.target ?? ''),
    covers,
    faults: [...seen, ...known],
  })
  return notice(`Recorded ${count} faults. With --expect ${recordFile}, only new ones fail.`)
}

export function faultsSeen(cells: CellResult[], log: FaultLog): KnownFault[] {
  return cells.flatMap((cell) =>
    log
      .of(cell)
      .flatMap(({ faults }) => faults)
      .map(({ outcome, signal, condition }) => ({
        cell: cell.id,
        outcome,
        signal: signal ?? undefined,
        condition: condition === 'stopped-while-loading' ? condition : undefined,
        reason: cell.cause?.code,
      })),
  )
}

/**
 * Any of the cell's known faults may occur, and no other. Its serial baseline may also have those known in `serial`.
 * In a cell that the file does not cover, no fault can be called new, so none fails the run.
 */
export function withExpectations(cell: Cell, { file, covers, faults }: Expected): Cell {
  const known = faults.filter(({ condition }) => condition === undefined)
  const serially = expectationFor([cell.id, cell.id.replace(`/${cell.mode}/`, '/serial/')], known)
  // A file that names no workloads covers those that the user gives, and is older than the shipped ones.
  const coversWorkload = covers.workloads?.includes(cell.workload.name) ?? !isShipped(cell)
  const outside = !covers.modes.includes(cell.mode) ? 'mode' : coversWorkload ? null : 'workload'
  const excuses = {
    ...cell.excuses,
    ...(faults.some((fault) => fault.cell === cell.id && fault.condition !== undefined) && {
      whileLoading: `A fault that needs a stop while loading is recorded in ${file}.`,
    }),
    ...(outside && {
      everything: `${file} does not cover this ${outside}. To record its faults, add --record ${shellWord(file)} once.`,
    }),
  }
  const expected = expectationFor([cell.id], known)
  return { ...cell, expected, excuses, ...(serially.outcome !== 'passed' && { expectedSerially: serially }) }
}

function expectationFor(cells: string[], faults: KnownFault[]): Expectation {
  const [first, ...others] = faults
    .filter((fault) => cells.includes(fault.cell))
    .map(({ cell, condition, ...expected }): Expectation => ({ ...expected, sometimes: true }))
  if (first === undefined) return { outcome: 'passed' }
  return others.length === 0 ? first : { ...first, or: others }
}
