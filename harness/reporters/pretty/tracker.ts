import type { RunEvent } from '../../model/events.js'
import { MODES } from '../../model/modes.js'

type RunStart = Extract<RunEvent, { type: 'run-start' }>

interface Pending {
  trials: number
  ended: number
  spentMs: number
  /** For one trial, from an earlier run. */
  estimateMs: number | undefined
}

/** A scan's backend is its package's name and perhaps its version, with `+` for what an id cannot hold. */
export const packageOfBackend = (name: string): string =>
  name
    .replace(/^([^+]+)\+(?=[a-z])/i, '@$1/')
    .replaceAll('+', ' ')
    .trim()

/** How far a run has come, worked out from its events. Times are passed in, in milliseconds. */
export class Tracker {
  readonly total: number
  /** Whether these are the cells of `check` or `scan`, whose user knows of packages and not of cells. Only theirs have excuses. */
  readonly isOfPackages: boolean
  done = 0
  unexpected = 0
  /** The trials under way, oldest first. */
  readonly running = new Map<string, { cell: string; since: number }>()
  readonly #pending = new Map<string, Pending>()
  readonly #start: RunStart
  readonly #startedAt: number
  #endedTrials = 0
  #spentMs = 0

  constructor(start: RunStart, now: number) {
    this.#start = start
    this.#startedAt = now
    this.total = start.cells.length
    this.isOfPackages = start.cells.some(({ excuses }) => excuses)
    for (const { id, repeat, skip } of start.cells) {
      const estimate = start.estimates[id]
      const estimateMs = estimate === undefined ? undefined : estimate / repeat
      if (skip === null) this.#pending.set(id, { trials: repeat, ended: 0, spentMs: 0, estimateMs })
    }
  }

  see(event: RunEvent, now: number): void {
    if (event.type === 'trial-start') {
      this.running.set(`${event.trial} ${event.cell}`, { cell: event.cell, since: now })
    } else if (event.type === 'trial-end') {
      this.running.delete(`${event.result.trial} ${event.cell}`)
      const pending = this.#pending.get(event.cell)
      if (pending === undefined) return
      pending.ended += 1
      pending.spentMs += event.result.durationMs
      this.#endedTrials += 1
      this.#spentMs += event.result.durationMs
    } else if (event.type === 'cell-end') {
      this.done += 1
      if (!event.result.ok) this.unexpected += 1
      this.#pending.delete(event.result.id)
      for (const [key, { cell }] of this.running) if (cell === event.result.id) this.running.delete(key)
    }
  }

  /** What to call a running cell, such as `sharp: worker threads`. */
  nameOf(id: string): string {
    const cell = this.isOfPackages ? this.#start.cells.find((one) => one.id === id) : undefined
    return cell
      ? `${cell.backend.name === 'default' ? '' : `${packageOfBackend(cell.backend.name)}: `}${MODES[cell.mode].summary}`
      : id
  }

  /** From 0 to 1: by time if the run has a duration, else by trials. */
  fraction(now: number): number {
    const { durationMs } = this.#start
    if (durationMs !== null) return Math.min(1, (now - this.#startedAt) / durationMs)
    let left = 0
    for (const { trials, ended } of this.#pending.values()) left += Math.max(0, trials - ended)
    return left === 0 ? 1 : this.#endedTrials / (this.#endedTrials + left)
  }

  /** Null until there is something to go by. */
  msLeft(now: number): number | null {
    const { durationMs, jobs } = this.#start
    if (durationMs !== null) return Math.max(0, durationMs - (now - this.#startedAt))
    const meanMs = this.#endedTrials > 0 ? this.#spentMs / this.#endedTrials : undefined
    let workMs = 0
    let trialsLeft = 0
    for (const { trials, ended, spentMs, estimateMs } of this.#pending.values()) {
      const eachMs = ended > 0 ? spentMs / ended : (estimateMs ?? meanMs)
      if (eachMs === undefined) return null
      workMs += eachMs * Math.max(0, trials - ended)
      trialsLeft += Math.max(0, trials - ended)
    }
    return workMs / Math.max(1, Math.min(jobs, trialsLeft))
  }
}
