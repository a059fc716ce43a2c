import { existsSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { whyUnsupported } from '../host/binaries.js'
import { currentRuntime } from '../host/runtime/adapters.js'
import type { Cell } from '../model/cell.js'
import { NoCellsError, UsageError } from '../model/errors.js'
import type { CellResult } from '../model/result.js'
import { inheritAgain } from '../record/inherited.js'
import { HEADER_FILE } from '../record/layout.js'
import { changedFiles, currentProvenance } from '../record/provenance.js'
import { type RunRecord, readRunState } from '../record/read.js'
import { restoreSecrets } from '../record/secrets/restore.js'
import { loadedIn } from '../verdict/facts.js'

/** A replay runs no more of a cell's failed trials than this, unless it is told how many. */
const MAX_TRIALS = 10

export interface Replay {
  cells: Cell[]
  /** What is not as it was in the recorded run. */
  notices: string[]
}

/** The cells that repeat a recorded one, or else all the failed ones: same seed, plan and trial numbers. */
export function planReplay(record: RunRecord, id: string | undefined, repeat: number | undefined): Replay {
  const { header, result, folder } = record
  const results = new Map(result.cells.map((cell) => [cell.id, cell]))
  const chosen =
    id === undefined ? header.cells.filter((cell) => results.get(cell.id)?.ok === false) : [find(record, id)]
  if (chosen.length === 0) {
    throw new NoCellsError(
      `No cell failed in ${folder}, so there is nothing to replay. To run a cell again, add its id.`,
    )
  }
  const { state } = readRunState(folder, header)
  const notices = new Set<string>()
  const checksums: Record<string, string> = {}
  const cells = withSecrets(chosen).map((recorded): Cell => {
    const before = results.get(recorded.id)
    const failed = state.totalsOf(recorded).failedTrials
    const firstTrials = [...new Set([before?.trial ?? 0, ...failed.toSorted((a, b) => a - b)])]
    for (const file of [recorded.workload.file, ...binariesOf(record, before)]) {
      const checksum = result.provenance?.checksums[file]
      if (checksum) checksums[moved(file, header.cwd)] = checksum
    }
    const { unexpected = 0, total = 0 } = before?.trials ?? {}
    if (repeat === undefined && unexpected > 0 && unexpected < total) {
      notices.add(
        `${recorded.id} failed in ${unexpected} of ${total} trials, so a replay may pass. For a rate, add --repeat ${total}.`,
      )
    }
    const cell = onThisMachine(recorded, header.cwd, notices)
    const stops = before?.sweep?.faults.slice(0, MAX_TRIALS).map((fault) => fault.stops) ?? []
    if (stops.length > 0) cell.sweep = { ...cell.sweep, only: stops }
    return { ...cell, stopAfter: undefined, firstTrials, repeat: repeat ?? Math.min(firstTrials.length, MAX_TRIALS) }
  })
  for (const change of changedFiles(checksums)) notices.add(`${change} since the recorded run.`)
  const [then, now] = [header.provenance.versions.isomatrix, currentProvenance().versions.isomatrix]
  if (then !== now) notices.add(`The run was recorded by isomatrix ${then}; this is ${now}.`)
  if (header.cwd !== process.cwd()) notices.add(`The recorded run was started in another folder, ${header.cwd}.`)
  return { cells, notices: [...notices] }
}

/** Without its secrets a cell would test something else, so it is not run. */
function withSecrets(recorded: Cell[]): Cell[] {
  const { data, unset, lost } = restoreSecrets(recorded)
  if (lost.length > 0) {
    throw new UsageError(
      `The record has ${lost[0]} in place of an encoded secret, which a replay cannot put back. Repeat the command that started the run.`,
    )
  }
  if (unset.length > 0) {
    throw new UsageError(
      `The record holds no secrets, so a replay takes them from the environment. Set ${unset.join(', ')}, and replay again. Its ${HEADER_FILE} shows where each is used.`,
    )
  }
  return data
}

function find({ header, folder }: RunRecord, id: string): Cell {
  const { cells } = header
  const cell = cells.find((each) => each.id === id) ?? cells.find((each) => each.id.toLowerCase() === id.toLowerCase())
  if (cell) return cell
  const ids = cells.map((each) => each.id)
  const near = ids.filter((each) => each.includes(id))
  const offered = near.length > 0 ? near : ids
  const more = offered.length > 10 ? `, and ${offered.length - 10} more` : ''
  throw new UsageError(`There is no cell "${id}" in ${folder}. Name one of: ${offered.slice(0, 10).join(', ')}${more}`)
}

/** The binaries that a cell loaded. A crash can keep it from saying, and then any that the run loaded may matter. */
function binariesOf({ header, result }: RunRecord, cell: CellResult | undefined): string[] {
  const loaded = cell ? loadedIn(cell) : []
  if (loaded.length > 0) return loaded
  const workloads = new Set(header.cells.map(({ workload }) => workload.file))
  return Object.keys(result.provenance?.checksums ?? {}).filter((file) => !workloads.has(file))
}

/** A record may come from another machine, such as a CI runner, or from before an upgrade of Node. */
function onThisMachine(recorded: Cell, recordedCwd: string, notices: Set<string>): Cell {
  const { cell, unset } = inheritAgain(recorded)
  for (const name of unset) notices.add(`${name} came from the environment of the recorded run, and is not set now.`)
  const file = moved(cell.workload.file, recordedCwd)
  if (!existsSync(file)) {
    throw new UsageError(`The workload ${file} of ${cell.id} is gone. Restore it, or replay from the project's folder.`)
  }
  const isHere = cell.runtime.path !== process.execPath && existsSync(cell.runtime.path)
  const runtime = isHere ? cell.runtime : currentRuntime()
  if (runtime.label !== cell.runtime.label) {
    notices.add(
      `The recorded run used ${cell.runtime.label}, which is not at ${cell.runtime.path}; this one uses ${runtime.label}.`,
    )
  }
  const mainLoadsFirst = cell.mainLoadsFirst && moved(cell.mainLoadsFirst, recordedCwd)
  return {
    ...cell,
    workload: { ...cell.workload, file },
    runtime,
    mainLoadsFirst,
    skip: cell.skip ?? whyUnsupported(cell.mode),
  }
}

/** A file that is not where it was may be at the same place relative to the current folder. */
function moved(file: string, recordedCwd: string): string {
  const here = resolve(relative(recordedCwd, file))
  return !existsSync(file) && existsSync(here) ? here : file
}
