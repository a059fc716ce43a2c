// The cause that lies in Node's thread pool.
import { isHang } from '../../verdict/facts.js'
import { starvedPool, starvedPoolText } from '../../verdict/starved-pool.js'
import { type CauseDefinition, matched } from './rule.js'

/** Every thread of Node's pool waits in an addon, with work queued behind them. */
export const poolStarved: CauseDefinition = {
  code: 'pool-starved',
  match({ fault, example }) {
    const pool = isHang(fault) ? starvedPool(example.stacks) : null
    return (
      pool &&
      matched(`${starvedPoolText(pool)}. Files, DNS, zlib, crypto and every other addon wait for the same threads.`)
    )
  },
  explains: ['teardown-deadlock', 'held-open'],
  remedy:
    "Do not wait in Node's pool for something that other work must bring about. Wait on a thread of the addon's own, or try without blocking and queue the callers in JavaScript.",
  lastResort: 'Keep fewer of these calls in flight than the pool has threads, for example through a queue.',
}
