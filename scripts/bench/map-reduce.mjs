// How map/reduce scales, and what its processes cost in memory.
import { fileURLToPath } from 'node:url'
import { besideBareLoop } from './support/bare-loop.mjs'
import { median, megabytes, speedUp } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { ISOMATRIX, NODE } from './support/workspace.mjs'

/** @typedef {import('../../harness/model/bench.js').BenchResult} BenchResult */

/** @type {import('./support/figures.mjs').Section} */
export default async function mapReduce({ smoke }) {
  return [...(await scaling(smoke)), await memory(smoke ? 4 : 512)]
}

/** @param {boolean} smoke */
async function scaling(smoke) {
  const size = smoke ? ['--rows', '100', '--duration', '1ms'] : ['--duration', '400ms']
  /** @type {BenchResult['points']} */
  const points = []
  /** @type {number[]} */
  const bares = []
  // Each run measures one worker and then two, so repeating it interleaves them.
  for (let round = 0; round < (smoke ? 1 : 3); round++) {
    const command = [...ISOMATRIX, 'bench', '--workers', '2', '--reporter', 'json', ...size]
    const { result: run, bare } = await besideBareLoop(smoke, () => succeed(command))
    bares.push(bare)
    /** @type {BenchResult} */
    const result = JSON.parse(run.stdout)
    if (result.skipped[0]) throw new Error(result.skipped[0].reason)
    points.push(...result.points)
  }
  /** @param {BenchResult['points'][number]} point */
  const nameOf = ({ backend, mode }) => `map/reduce from 1 to 2 ${mode}, ${backend} kernel`
  return [...new Set(points.map(nameOf))].map((name) => {
    /** @param {number} workers */
    const msOn = (workers) =>
      median(points.filter((p) => nameOf(p) === name && p.workers === workers).map((p) => p.roundMs))
    return speedUp(name, msOn(1), msOn(2), median(bares))
  })
}

/** @param {number} mebibytes */
async function memory(mebibytes) {
  const bytes = mebibytes * 2 ** 20
  const program = fileURLToPath(new URL('programs/share-memory.mjs', import.meta.url))
  const extra = Number((await succeed([NODE, program, `${bytes}`])).stdout) - bytes
  const measure = `proportional memory of 4 processes and their parent, beyond ${mebibytes} MiB of data`
  return { measure, figure: megabytes(extra), target: 'under 300 MB', met: extra > 0 && extra < 300e6 }
}
