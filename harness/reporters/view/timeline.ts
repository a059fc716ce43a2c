import type { FaultOutcome } from '../../model/outcome.js'
import type { CellResult } from '../../model/result.js'
import type { WorkerResult } from '../../model/trial.js'

/** Milliseconds since the trial started. */
export interface TimeSpan {
  from: number
  to: number
}

export interface Track {
  thread: WorkerResult
  alive: TimeSpan | null
  calling: TimeSpan | null
  /** Set if a fault ended it. */
  death: { at: number; how: string } | null
}

export interface Timeline {
  lengthMs: number
  tracks: Track[]
  /** The most workers that were between their first and last call at one moment. */
  overlap: number
}

/** The faults that end a thread or process. A wrong value, say, does not. */
const FATAL = new Set<FaultOutcome>(['crashed', 'out-of-memory', 'deadlocked', 'timed-out', 'exited', 'lingered'])

export function timelineOf(cell: CellResult): Timeline {
  const threads = cell.main === null ? cell.workers : [cell.main, ...cell.workers]
  const lengthMs = Math.max(
    1,
    cell.durationMs,
    ...threads.map(({ endedMs, callsEndedMs }) => endedMs ?? callsEndedMs ?? 0),
  )
  const tracks = threads.map((thread) => trackOf(thread, cell, lengthMs))
  const spans = tracks.flatMap(({ thread, calling }) => (thread.worker === null ? [] : (calling ?? [])))
  const activeAt = (span: TimeSpan) =>
    spans.filter((other) => other === span || (other.from <= span.from && span.from < other.to))
  return { lengthMs, tracks, overlap: Math.max(0, ...spans.map((span) => activeAt(span).length)) }
}

function trackOf(thread: WorkerResult, { faults }: CellResult, lengthMs: number): Track {
  const { worker, startedMs, callsStartedMs, callsEndedMs } = thread
  const end = thread.endedMs ?? lengthMs
  const fatal = faults.find(
    (fault) =>
      FATAL.has(fault.outcome) &&
      (worker === null ? fault.inMain : fault.worker === worker || fault.workers.includes(worker)),
  )
  return {
    thread,
    alive: startedMs === null ? null : { from: startedMs, to: end },
    calling: callsStartedMs === null ? null : { from: callsStartedMs, to: callsEndedMs ?? end },
    death:
      fatal === undefined
        ? null
        : { at: end, how: fatal.outcome === 'crashed' ? (fatal.signal ?? 'crashed') : fatal.outcome },
  }
}
