import { messageOf } from '../model/errors.js'
import type { Crew } from './crew.js'
import type { Bounds } from './slices.js'
import type { RoundResult } from './types.js'

export interface Round<Summary> {
  slices: Bounds[]
  args: unknown
  timeoutMs: number
  reduce: (total: Summary, summary: Summary) => Summary
}

/** Each worker takes the next slice from the queue until none is left. */
export async function runRound<Summary>(crew: Crew, round: Round<Summary>): Promise<RoundResult<Summary>> {
  const started = performance.now()
  const queue = round.slices.entries()
  const summaries = new Array<Summary>(round.slices.length)
  // After an error the slices under way still finish, so that none writes to shared memory during the next round.
  const errors: Error[] = []

  async function serve(worker: number): Promise<number> {
    let busyMs = 0
    for (const [index, { start, end }] of queue) {
      const reply = await crew.ask(worker, { type: 'map', start, end, args: round.args })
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
  const busyMs = await crew.each(serve, { ms: round.timeoutMs, message })
  if (errors.length > 0) throw errors[0]
  const value = summaries.reduce((total, summary) => round.reduce(total, summary))
  return { value, durationMs: performance.now() - started, slowestWorkerMs: Math.max(...busyMs) }
}
