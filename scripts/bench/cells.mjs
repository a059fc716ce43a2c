// Whether the time of a run grows in step with its cells.
import { atMost, interleave, time } from './support/figures.mjs'
import { passTrials } from './support/isomatrix.mjs'
import { copiesOf, folderWith, ONE_CALL, sourcesOf } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function cells({ smoke }) {
  const few = smoke ? 1 : 100
  /** @param {number} count */
  const runOf = (count) => {
    const cwd = folderWith(copiesOf(count, sourcesOf('').workload))
    return async () => (await passTrials(['*.mjs', ...ONE_CALL], cwd, count)).wallMs
  }
  const ms = await interleave(smoke ? 1 : 3, { few: runOf(few), many: runOf(10 * few) })
  return [atMost(`${10 * few} cells`, ms.many, ms.few, 10.5), { measure: `beside ${few} cells`, figure: time(ms.few) }]
}
