import { accessSync, constants, existsSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { FaultLog } from '../diagnose/fault-log.js'
import type { Cell } from '../model/cell.js'
import { messageOf, UsageError } from '../model/errors.js'
import { type Expectation, FAULT_ORDER, type FaultOutcome } from '../model/outcome.js'
import type { RunResult } from '../model/result.js'
import { readJsonFile } from '../plan/config/json-file.js'

/** One kind of fault that a cell may show without failing the check. */
export interface KnownFault {
  cell: string
  outcome: FaultOutcome
  signal?: string
  reason?: string
}

export async function readKnownFaults(file: string, flag: string): Promise<{ target: string; faults: KnownFault[] }> {
  const { z } = await import('zod')
  const fault = z.strictObject({
    cell: z.string(),
    outcome: z.enum(FAULT_ORDER).exclude(['harness-error']),
    signal: z.string().optional(),
    reason: z.string().optional(),
  })
  const refuse = (why: string) =>
    new UsageError(`Cannot use ${file}, given in ${flag}: ${why}. It must be a file written by check --record.`)
  let json: unknown
  try {
    json = readJsonFile(file)
  } catch (error) {
    throw refuse(messageOf(error).replace(/\.$/, ''))
  }
  const { data, error } = z.strictObject({ target: z.string(), faults: z.array(fault) }).safeParse(json)
  if (data) return data
  throw refuse(`${error.issues[0]?.message} at "${error.issues[0]?.path.join('.')}"`)
}

/** Refuses, before any trial runs, a path that cannot be written or holds something else than recorded faults. */
export async function checkRecordable(file: string): Promise<void> {
  if (existsSync(file)) await readKnownFaults(file, '--record')
  const folder = dirname(resolve(file))
  try {
    accessSync(folder, constants.W_OK)
    if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder`)
  } catch (error) {
    throw new UsageError(`Cannot write ${file}, given in --record: ${messageOf(error)}. Choose another path.`)
  }
}

/** With a `recordFile`, writes the faults seen and those `known` to it. Without, says which known ones did not show. */
export function withKnownFaults(
  result: RunResult,
  { known, recordFile, log }: { known: KnownFault[]; recordFile: string | undefined; log: FaultLog },
): RunResult {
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
  const seen = result.cells.flatMap((cell) =>
    log
      .of(cell)
      .flatMap(({ faults }) => faults)
      .map(({ outcome, signal }) => ({
        cell: cell.id,
        outcome,
        signal: signal ?? undefined,
        reason: cell.cause?.code,
      })),
  )
  const count = writeKnownFaults(recordFile, result.check?.target ?? '', [...seen, ...known])
  return notice(`Recorded ${count} faults. With --expect ${recordFile}, only new ones fail.`)
}

/** One fault a line, sorted, so that a change shows as a small diff. */
function writeKnownFaults(file: string, target: string, faults: KnownFault[]): number {
  const unique = new Map(faults.map((fault) => [`${fault.cell} ${fault.outcome} ${fault.signal}`, fault]))
  const lines = [...unique.keys()].sort().map((key) => `\n    ${JSON.stringify(unique.get(key))}`)
  const partial = `${file}.${process.pid}.partial`
  writeFileSync(partial, `{\n  "target": ${JSON.stringify(target)},\n  "faults": [${lines.join(',')}\n  ]\n}\n`)
  renameSync(partial, file)
  return lines.length
}

/** Any of the cell's known faults may occur, and no other. Its serial baseline may also have those known in `serial`. */
export function withExpectations(cell: Cell, known: KnownFault[]): Cell {
  const serially = expectationFor([cell.id, cell.id.replace(`/${cell.mode}/`, '/serial/')], known)
  const expected = expectationFor([cell.id], known)
  return { ...cell, expected, ...(serially.outcome !== 'passed' && { expectedSerially: serially }) }
}

function expectationFor(cells: string[], faults: KnownFault[]): Expectation {
  const [first, ...others] = faults
    .filter((fault) => cells.includes(fault.cell))
    .map(({ cell, ...expected }): Expectation => ({ ...expected, sometimes: true }))
  if (first === undefined) return { outcome: 'passed' }
  return others.length === 0 ? first : { ...first, or: others }
}
