import type { Cell } from '../../model/cell.js'

/** What an earlier run tells about a cell. */
export interface Timing {
  backend: string
  mode: string
  workload: string
  runtime: string
  /** The mean duration of a trial. */
  trialMs: number
  /** The native binaries that it loaded. */
  binaries: string[]
}

/** How a host differs from the one that the timings were recorded on. */
export interface HostProfile {
  /** 2 is twice as fast. */
  speed: number
  /** Bytes per second at which it reads the cells' files, or null if that takes no time worth counting. */
  bandwidth: number | null
}

export interface CostedMachine extends HostProfile {
  sizeOf(file: string): number
}

/**
 * Expected milliseconds for all the trials of each cell, by id. Empty if there are no timings.
 * A cell that has not run before costs the median of those most like it.
 */
export function estimateCells(cells: Cell[], timings: Timing[], host?: CostedMachine): Record<string, number> {
  if (timings.length === 0) return {}
  const typical = medianTimings(timings)
  const estimateOf = (cell: Cell): number => {
    if (cell.skip !== null) return 0
    const { backend, mode, workload, runtime } = cell
    const keys = likenesses({ backend: backend.name, mode, workload: workload.name, runtime: runtime.label })
    const timing = keys.map((key) => typical.get(key)).find((found) => found !== undefined)
    const readMs = host ? readingTime([workload.file, ...(timing?.binaries ?? [])], host) : 0
    return Math.ceil(((timing?.trialMs ?? 0) / (host?.speed ?? 1) + readMs) * cell.repeat)
  }
  return Object.fromEntries(cells.map((cell) => [cell.id, estimateOf(cell)]))
}

/** About how long the cells take when `jobs` trials run at once. Null without estimates. */
export function estimateRun(cells: Cell[], estimates: Record<string, number>, jobs: number): number | null {
  let total = 0
  let longestTrial = 0
  for (const { id, repeat } of cells) {
    const estimate = estimates[id]
    if (estimate === undefined) return null
    total += estimate
    longestTrial = Math.max(longestTrial, estimate / repeat)
  }
  return Math.ceil(Math.max(total / jobs, longestTrial))
}

/** From the closest likeness to the loosest, which every cell has. */
function likenesses({ backend, mode, workload, runtime }: Omit<Timing, 'trialMs' | 'binaries'>): string[] {
  const cell = `${backend}/${mode}/${workload}`
  return [`${cell}@${runtime}`, cell, `/${mode}/${workload}`, `//${workload}`, `/${mode}/`, '//']
}

function medianTimings(timings: Timing[]): Map<string, Timing | undefined> {
  const alike = new Map<string, Timing[]>()
  for (const timing of timings.toSorted((a, b) => a.trialMs - b.trialMs)) {
    for (const key of likenesses(timing)) {
      if (!alike.get(key)?.push(timing)) alike.set(key, [timing])
    }
  }
  return new Map([...alike].map(([key, sorted]) => [key, sorted[Math.floor(sorted.length / 2)]]))
}

function readingTime(files: string[], { bandwidth, sizeOf }: CostedMachine): number {
  if (bandwidth === null) return 0
  return (1000 * [...new Set(files)].reduce((bytes, file) => bytes + sizeOf(file), 0)) / bandwidth
}
