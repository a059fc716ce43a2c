import type { Cell } from '../model/cell.js'
import type { RunEvent } from '../model/events.js'
import type { Provenance } from '../model/result.js'

export const FORMAT_VERSION = 1

/** Where runs go without `--out`, relative to the working folder. */
export const RUNS_FOLDER = '.isomatrix/runs'
export const LATEST = 'latest'

export const HEADER_FILE = 'run.json'
export const EVENTS_FILE = 'events.jsonl'
export const RESULT_FILE = 'result.json'
export const LOCK_FILE = 'running.json'
export const ARTIFACTS_FOLDER = 'artifacts'
export const STARTERS_FOLDER = 'starters'
export const BUG_REPORTS_FOLDER = 'bug-reports'

/** Every name that the harness may create in a run folder. Anything else there is the user's. */
export const OWN_NAMES: readonly string[] = [
  HEADER_FILE,
  EVENTS_FILE,
  RESULT_FILE,
  LOCK_FILE,
  ARTIFACTS_FOLDER,
  'reproductions',
  STARTERS_FOLDER,
  BUG_REPORTS_FOLDER,
  'cluster',
]

/** What a run set out to do. It is written once, before any cell starts. */
export interface RecordHeader {
  format: 'isomatrix-run'
  formatVersion: typeof FORMAT_VERSION
  seed: number
  startedAt: string
  /** The working folder of the runner, and so of its cells. */
  cwd: string
  /** The name that the harness gave a default run folder. Only a folder that still has it may be pruned. */
  defaultName?: string
  durationMs: number | null
  noSkips: boolean
  /** `index` is as in `--shard`; `allIds` are the cells of all shards, or their backends if it is split `byBackend`. */
  shard: { index: number; count: number; allIds: string[]; byBackend?: true; scope?: unknown } | null
  config: unknown
  cells: Cell[]
  /** As known at the start. `git` and `checksum` lines add to it. */
  provenance: Provenance
}

/** One line of the events file. `atMs` is how long the run had lasted. */
export type RecordLine = { atMs?: number } & (
  | Extract<RunEvent, { type: 'trial-end' | 'cell-end' | 'notice' }>
  | { type: 'checksum'; file: string; sha256: string }
  | { type: 'git'; commit: string }
  | { type: 'resume'; provenance: Provenance }
)

/** Where a trial's artifacts go, relative to the run folder. No name can lead out of it. */
export function artifactFolder(cellId: string, trial: number): string {
  const parts = cellId
    .split('/')
    .map((part) => part.replace(/^\.|[%\\:*?"<>|\p{Cc}]/gu, (c) => `%${c.charCodeAt(0).toString(16).padStart(2, '0')}`))
  return [ARTIFACTS_FOLDER, ...parts, trial].join('/')
}
