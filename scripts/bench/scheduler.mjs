// Whether the scheduler's own cost grows in step with its jobs.
import { fileURLToPath } from 'node:url'
import { atMost, interleave, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { NODE } from './support/workspace.mjs'

const PROGRAM = fileURLToPath(new URL('programs/no-op-jobs.mjs', import.meta.url))

/** @type {import('./support/figures.mjs').Section} */
export default async function scheduler({ smoke }) {
  const few = smoke ? 100 : 10_000
  /** @param {number} count */
  const runOf = (count) => async () => Number((await succeed([NODE, PROGRAM, `${count}`])).stdout)
  const ms = await interleave(smoke ? 1 : 5, { few: runOf(few), many: runOf(10 * few) })
  return [
    { measure: `scheduling ${10 * few} no-op jobs`, figure: time(ms.many), target: 'under 5 s', met: ms.many < 5000 },
    atMost(`the same, beside ${few} jobs`, ms.many, ms.few, 12),
  ]
}
