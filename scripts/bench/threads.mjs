// The time of one `threads` cell. It is what one more trial adds to a run, so the runner's share of it counts too.
import { atMost, interleave, time } from './support/figures.mjs'
import { passTrials } from './support/isomatrix.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, NODE, sourcesOf } from './support/workspace.mjs'

const BARE = `const { Worker } = require('node:worker_threads')
for (let worker = 0; worker < 4; worker++) new Worker('./trivial.mjs')
`

/** @type {import('./support/figures.mjs').Section} */
export default async function threads({ smoke }) {
  const extra = smoke ? 2 : 10
  const cwd = folderWith({ 'trivial.mjs': sourcesOf('').workload, 'bare.cjs': BARE })
  const args = ['trivial.mjs', '--mode', 'threads', '--workers', '4', '--jobs', '1', '--no-compare']
  /** @param {number} trials */
  const run = async (trials) => (await passTrials([...args, '--repeat', `${trials}`], cwd, trials)).wallMs
  const bare = async () => (await succeed([NODE, 'bare.cjs'], { cwd })).wallMs

  const ms = await interleave(smoke ? 1 : 7, { bare, one: () => run(1), many: () => run(1 + extra) })
  return [
    atMost('a `threads` cell of 4 workers, per added trial', (ms.many - ms.one) / extra, ms.bare, 1.3),
    { measure: 'beside a bare script starting 4 Workers', figure: time(ms.bare) },
    atMost('the whole command, with one such trial', ms.one, ms.bare, 2),
  ]
}
