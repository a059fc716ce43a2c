import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { followPointer } from '../host/pointer.js'
import { codeOf, HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunResult } from '../model/result.js'
import type { FaultLog } from './fault-log.js'
import {
  EVENTS_FILE,
  FORMAT_VERSION,
  HEADER_FILE,
  LATEST,
  RESULT_FILE,
  type RecordHeader,
  type RecordLine,
  RUNS_FOLDER,
} from './layout.js'
import { readLines } from './lines.js'
import { holderOf } from './lock.js'
import { createLineMigrator, migrateCell, migrateResult } from './migrate.js'
import { RunState } from './run-state.js'

export interface RunRecord {
  /** An absolute path, with links such as `latest` followed. */
  folder: string
  header: RecordHeader
  /** If the runner wrote none, it is made from the events so far. */
  result: RunResult
  /** Set if it was made so. Its faults have then not been explained, and it has no findings yet. */
  faults: FaultLog | null
}

/** Reads a run folder, whether its run ended, was killed or is still going. */
export function readRecord(path: string): RunRecord {
  const header = readHeader(path)
  const folder = realpathSync(followPointer(path))
  const resultFile = join(folder, RESULT_FILE)
  if (existsSync(resultFile)) {
    const result = readVersioned<RunResult>(resultFile)
    const lists = [result.cells, result.unfinished, result.notices]
    if (!lists.every(Array.isArray) || !Number.isInteger(result.exitCode)) throw damaged(resultFile)
    return { folder, header, result: { ...migrateResult(result), folder }, faults: null }
  }
  const { state } = readRunState(folder, header)
  const holder = holderOf(folder)
  const why = holder
    ? `process ${holder.pid} on ${holder.host} may still be running it.`
    : 'its runner was killed, or could not write to the folder. To run the rest, repeat the command with --resume.'
  state.apply({ type: 'notice', message: `The run is incomplete: ${why}` })
  return {
    folder,
    header,
    result: { ...state.result(folder, { signal: null, broken: true }), complete: false },
    faults: state.faults,
  }
}

export function readHeader(folder: string): RecordHeader {
  const file = join(followPointer(folder), HEADER_FILE)
  if (!existsSync(file)) {
    const why = existsSync(folder) ? `it has no ${HEADER_FILE}` : 'it does not exist'
    throw new UsageError(
      `${folder} is not a run folder: ${why}. Name one that a run wrote, such as ${RUNS_FOLDER}/${LATEST}.`,
    )
  }
  const header = readVersioned<RecordHeader>(file)
  if (header.format !== 'isomatrix-run' || !Array.isArray(header.cells) || !header.provenance) throw damaged(file)
  return { ...header, cells: header.cells.map(migrateCell) }
}

/** The state that a record's events add up to, and how many bytes of them are whole lines. */
export function readRunState(folder: string, header: RecordHeader): { state: RunState; bytes: number } {
  const file = join(folder, EVENTS_FILE)
  const state = new RunState(header)
  const migrateLine = createLineMigrator()
  let bytes = 0
  try {
    for (const { value, end } of readLines<RecordLine>(file)) {
      state.apply(migrateLine(value))
      bytes = end
    }
  } catch (error) {
    throw error instanceof UsageError ? error : unreadable(file, error)
  }
  return { state, bytes }
}

function readVersioned<T>(file: string): T {
  let data: { formatVersion?: unknown; provenance?: { versions?: { isomatrix?: unknown } } } | null
  try {
    data = JSON.parse(readFileSync(file, 'utf8'))
  } catch (error) {
    throw unreadable(file, error)
  }
  const version = data?.formatVersion
  if (typeof version === 'number' && version > FORMAT_VERSION) {
    const writer = data?.provenance?.versions?.isomatrix
    throw new UsageError(
      `${file} has format version ${version}${writer ? `, from isomatrix ${writer}` : ''}, and this isomatrix reads up to version ${FORMAT_VERSION}. Upgrade isomatrix to read it.`,
    )
  }
  if (version !== FORMAT_VERSION) throw damaged(file)
  return data as T
}

function unreadable(file: string, error: unknown): Error {
  const code = codeOf(error)
  if (code === undefined || code === 'ENOENT' || code === 'EISDIR') return damaged(file)
  return new HarnessError(`Could not read ${file}: ${messageOf(error)}`)
}

function damaged(file: string): UsageError {
  return new UsageError(
    `${file} is missing, damaged or not from isomatrix. Restore it from a copy, or start a new run.`,
  )
}
