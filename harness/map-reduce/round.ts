import { inspect } from 'node:util'
import { messageOf, UsageError } from '../model/errors.js'
import type { RoundOptions, RoundResult } from './types.js'
import type { WorkerGroup } from './worker-group.js'

export interface Round<Summary> {
  slices: Bounds[]
  args: unknown
  timeoutMs: number
  reduce: (total: Summary, summary: Summary) => Summary
}

/** Each worker takes the next slice from the queue until none is left. */
export async function runRound<Summary>(group: WorkerGroup, round: Round<Summary>): Promise<RoundResult<Summary>> {
  const started = performance.now()
  const queue = round.slices.entries()
  const summaries = new Array<Summary>(round.slices.length)
  // After an error the slices under way still finish, so that none writes to shared memory during the next round.
  const errors: Error[] = []

  async function serve(worker: number): Promise<number> {
    let busyMs = 0
    for (const [index, { start, end }] of queue) {
      const reply = await group.ask(worker, { type: 'map', start, end, args: round.args })
      if (reply.mapReduce === 'threw') {
        errors.push(
          new Error(`The slice from ${start} to ${end} failed: ${messageOf(reply.error)}`, { cause: reply.error }),
        )
      } else {
        summaries[index] = reply.value as Summary
        busyMs += reply.ms
      }
      if (errors.length > 0) break
    }
    return busyMs
  }

  const message = `The round did not end within ${round.timeoutMs} ms, so the workers were killed.`
  const busyMs = await group.each(serve, { ms: round.timeoutMs, message })
  if (errors.length > 0) throw errors[0]
  const value = summaries.reduce((total, summary) => round.reduce(total, summary))
  return { value, durationMs: performance.now() - started, slowestWorkerMs: Math.max(...busyMs) }
}

const MAX_SLICES = 1_000_000

interface Bounds {
  start: number
  end: number
}

/** Cuts a range into slices whose lengths differ by at most one. Only an empty range gives an empty slice. */
export function cut(options: RoundOptions, workers: number): Bounds[] {
  const start = wholeNumber('start', options?.start ?? 0, 0, Number.MAX_SAFE_INTEGER)
  const length = wholeNumber('end', options?.end, start, Number.MAX_SAFE_INTEGER) - start
  const count = Math.min(wholeNumber('slices', options.slices ?? workers, 1, MAX_SLICES), Math.max(length, 1))
  const edge = (index: number) => start + index * Math.floor(length / count) + Math.min(index, length % count)
  return Array.from({ length: count }, (_, index) => ({ start: edge(index), end: edge(index + 1) }))
}

export function wholeNumber(name: string, value: number, min: number, max: number): number {
  if (Number.isInteger(value) && value >= min && value <= max) return value
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
  throw new UsageError(`mapReduce: \`${name}\` must be a whole number ${range}. Got ${inspect(value)}.`)
}
