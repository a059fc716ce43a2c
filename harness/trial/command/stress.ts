// What `--stress` adds to a command's trial, besides its instruments.
import { createReadStream } from 'node:fs'
import { join, relative } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { STRESS_VARIABLE } from '../../cell/watcher.js'
import type { Addition, Launch } from '../../host/host.js'
import { ownerOf } from '../../installed/owner.js'
import { type Cell, type CellCommand, seedOfTrial } from '../../model/cell.js'
import type { TrialResult } from '../../model/trial.js'
import type { CommandThread } from '../../verdict/command-threads.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'
import { readAsyncCalls } from '../async-calls.js'
import { heapRecords } from '../instruments/heap.js'
import { watcherRecords } from '../instruments/watcher.js'

const NO_NOTES =
  'With ISOMATRIX_NOTES=off, calls that nobody awaited were neither named nor held, and fewer delays were made.'

export const stressAdditions = (cell: Cell, trial: number): Addition[] =>
  cell.command?.stress ? [{ variable: STRESS_VARIABLE, value: String(seedOfTrial(cell, trial)) }] : []

/** `folder` is the trial's, and `cwd` the command's. */
export function unawaitedIn(
  threads: CommandThread[],
  folder: string,
  cwd: string,
): Pick<TrialResult, 'unawaitedCalls'> {
  const unawaitedCalls = threads.flatMap(({ pid, unawaited = [] }) => {
    const calls = unawaited.length > 0 ? readAsyncCalls(folder, pid) : []
    return unawaited.flatMap(({ runner, file, origins }) =>
      calls
        .filter(({ origin }) => origins.includes(origin))
        .map(({ binary, jsFrames }) => ({ pid, runner, testFile: relative(cwd, file), binary, jsFrames })),
    )
  })
  return unawaitedCalls.length > 0 ? { unawaitedCalls } : {}
}

/** The binaries that were loaded in a process which had both the watcher and the guarded heap. */
function stressedBinaries({ threads, addonUsers }: ProcessFacts, folder: string): string[] {
  const watched = new Set(watcherRecords(folder, 'installed').map(({ pid }) => pid))
  const guarded = new Set(heapRecords(folder).flatMap(({ type, pid }) => (type === 'started' ? pid : [])))
  const users = [...threads.map(({ pid, binaries }) => ({ pid, files: binaries })), ...addonUsers]
  return [...new Set(users.flatMap(({ pid, files }) => (watched.has(pid) && guarded.has(pid) ? files : [])))]
}

/** Why a pass of `exec --stress` would say nothing, or null. Others who stress a command judge that for themselves. */
export function whyUnstressed({ stress, attached }: CellCommand, seen: ProcessFacts, folder: string): string | null {
  if (!stress || !attached || stressedBinaries(seen, folder).length > 0) return null
  const hasAddons = seen.addonUsers.length > 0 || seen.threads.some(({ binaries }) => binaries.length > 0)
  return hasAddons
    ? 'Nothing was stressed: no addon was loaded in a process that stress reached.'
    : 'Nothing was stressed: no addon was seen to load. Give a command that uses one.'
}

/** A pass must not be read as covering what the stress never reached, so it says which packages it did. */
export function stressNotices(cell: Cell, seen: ProcessFacts, folder: string, hasNotes: boolean): string[] {
  if (!cell.command?.stress) return []
  const binaries = cell.command.attached ? stressedBinaries(seen, folder) : []
  const owners = binaries.map((binary) => ownerOf(binary, cell.workload.file))
  const names = [...new Set(owners.map(({ package: name, version }) => (version ? `${name} ${version}` : name)))]
  return [...(names.length > 0 ? [`Under stress: ${names.sort().join(', ')}.`] : []), ...(hasNotes ? [] : [NO_NOTES])]
}

export const outputFileFor = ({ attached, quiet }: CellCommand, folder: string): Pick<Launch, 'outputFile'> =>
  attached && quiet ? { outputFile: join(folder, 'output') } : {}

/** There is no file if the command ran without the warden, and so has shown its output itself. */
export async function showOutput({ outputFile }: Pick<Launch, 'outputFile'>): Promise<void> {
  if (outputFile) await pipeline(createReadStream(outputFile), process.stderr, { end: false }).catch(() => {})
}
