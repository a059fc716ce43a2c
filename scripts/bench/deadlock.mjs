// The time from starting a runner to its verdict on a native deadlock.
import { interleave, time } from './support/figures.mjs'
import { faultyOutcome } from './support/isomatrix.mjs'
import { OURS, PEERS, runFault } from './support/runners.mjs'

const DEADLOCK = 'faults.deadlock()'

/** @type {import('./support/figures.mjs').Section} */
export default async function deadlock({ smoke }) {
  const { ours } = await interleave(smoke ? 1 : 5, { ours: timeToVerdict })
  /** @type {import('./support/figures.mjs').Row[]} */
  const rows = [
    { measure: 'a verdict on a deadlock, timeout 60 s', figure: time(ours), target: 'under 3 s', met: ours < 3000 },
  ]
  const limitMs = smoke ? 500 : 5000
  for (const [name, runner] of Object.entries(PEERS)) {
    const { hung, wallMs } = await runFault(runner, DEADLOCK, { timeoutMs: 60_000, limitMs })
    rows.push({ measure: `beside ${name}`, figure: hung ? `none; killed ${time(limitMs)} after it` : time(wallMs) })
  }
  return rows
}

async function timeToVerdict() {
  const run = await runFault(OURS, DEADLOCK, { timeoutMs: 60_000, limitMs: 70_000 })
  if (faultyOutcome(run.runFolder) !== 'deadlocked') throw new Error(`isomatrix saw no deadlock:\n${run.output}`)
  return run.wallMs
}
