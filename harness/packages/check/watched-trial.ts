// The supervising side of cell/target-watch.ts.

import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { WATCH_VARIABLE } from '../../cell/protocol.js'
import type { Sighting, TargetWatch } from '../../cell/target-watch.js'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { distFile } from '../../host/paths.js'
import { isWatcher } from '../../host/watcher.js'
import type { Cell } from '../../model/cell.js'
import type { TrialResult } from '../../model/trial.js'
import { createArea, removeArea } from '../../trial/area.js'
import { withRealPaths } from '../../trial/view/copies.js'

/** A trial, with what all of its threads and processes loaded. */
export interface WatchedTrial {
  cell: Cell
  trial: TrialResult
  modules: string[]
  binaries: string[]
  /** Whether the workload asked for the target in a way that only `withImportHooks` redirects. */
  needsHooks: boolean
}

/** The cell with its redirection extended to `import()`, and to the workload's own workers and children. */
export function withImportHooks(cell: Cell, log: string | null = null): Cell {
  const watch: TargetWatch = { resolveFrom: cell.workload.resolveFrom ?? {}, log }
  const inherited = cell.backend.env.NODE_OPTIONS ?? process.env.NODE_OPTIONS ?? ''
  const NODE_OPTIONS = `${inherited} --require ${JSON.stringify(distFile('cell/target-preload.cjs'))}`.trim()
  const env = { ...cell.backend.env, NODE_OPTIONS, [WATCH_VARIABLE]: JSON.stringify(watch) }
  return { ...cell, backend: { ...cell.backend, env } }
}

/** Runs a trial, and knows only the binaries that the cell's own threads report. */
export async function runUnwatched(cell: Cell, runner: ExtraTrialRunner): Promise<WatchedTrial> {
  const trial = await runner.run(cell, 0)
  return { cell, trial, modules: [], binaries: reportedBinaries(trial), needsHooks: false }
}

export async function runWatched(cell: Cell, runner: ExtraTrialRunner): Promise<WatchedTrial> {
  const folder = createArea()
  try {
    const log = join(folder, 'loads.jsonl')
    await writeFile(log, '')
    const trial = await runner.run({ ...withImportHooks(cell, log), sharedFolders: [folder] }, 0)
    const lines = new Set((await readFile(log, 'utf8')).split('\n').slice(0, -1))
    const sightings = [...lines].map((line): Sighting => withRealPaths(JSON.parse(line)))
    const files = (type: 'module' | 'binary') => sightings.flatMap((seen) => (seen.type === type ? seen.file : []))
    const needsHooks = sightings.some(({ type }) => type === 'redirect')
    return {
      cell,
      trial,
      modules: files('module'),
      binaries: [...reportedBinaries(trial), ...files('binary').filter((file) => !isWatcher(file))],
      needsHooks,
    }
  } finally {
    removeArea(folder)
  }
}

function reportedBinaries({ main, workers }: TrialResult): string[] {
  return [main, ...workers].flatMap((thread) => thread?.binaries ?? [])
}
