// Whole sweeps of a made-up addon, with no processes.
import { expect, test } from 'vitest'
import { Sweeper } from '../../../harness/trial/sweep/sweeper.js'
import { judgeSweepProcess } from '../../../harness/verdict/sweep-process.js'
import { cleanEnd, hello, MAIN, observe, say, shape, started, THREAD, thrown } from './observed.js'

const CELL = { ...shape('stop-sweep'), backend: { layer: null } }
const siteOf = (id) => ({ id, stage: 'calls', name: id, frames: [{ library: 'addon.node', offset: id }], entry: 0 })

/** Runs workers as cell/stage/sweep.ts does. Both functions take a worker's number and the stops made before it. */
async function sweep({ reaches = () => ['a', 'b'], throws }) {
  const sweeper = new Sweeper(async ({ wanted, by, workers }) => {
    const log = { reached: [], holds: new Map() }
    const steps = [started]
    for (let who = 0; who < workers.least || (who < workers.most && (who === 1 || log.holds.has(who - 1))); who++) {
      const stops = [...log.holds.values()].map(({ site }) => site.id)
      steps.push(hello(who, MAIN, THREAD + who), say('calling', { who }))
      if (throws(who, stops)) steps.push(thrown('call', 'Error: poisoned', null, who))
      else {
        log.reached[who] = reaches(who, stops).map(siteOf)
        const site = log.reached[who].find(({ id }) => wanted.includes(id) && !stops.includes(id))
        if (site) log.holds.set(who, { worker: who, site, passed: [site.id], failed: null })
        steps.push(say(site ? 'interrupted' : 'called', { who, handles: [] }))
      }
    }
    return judgeSweepProcess(CELL, by, { seen: observe(steps, cleanEnd), evidence: [], log, loads: null })
  })
  await sweeper.run({})
  const fatal = [...sweeper.coverage.fatal.values()]
  return {
    fatal: fatal.flatMap(({ sites }) => [...sites]),
    faults: fatal.flatMap(({ process }) => process.faults),
    stopped: sweeper.coverage.counts().stopped,
    notices: sweeper.notices,
  }
}

test.for(['a', 'b'])('a stop at %s that makes later workers throw is blamed, as a suspicion', async (site) => {
  expect(await sweep({ throws: (_, stops) => stops.includes(site) })).toMatchObject({
    fatal: [site],
    faults: [{ outcome: 'failed', suspected: true, message: expect.stringContaining('after worker 0 was stopped') }],
    stopped: 2,
    notices: [],
  })
})

test.for([1, 2])('a workload that throws in worker %i even with no stop has no fault', async (worker) => {
  expect(await sweep({ throws: (who) => who >= worker })).toMatchObject({
    fatal: [],
    stopped: 2,
    notices: [expect.stringContaining('a process of its own')],
  })
})

test.for(['a', 'b'])('a worker follows the stop at %s, in set-up that is done only once', async (site) => {
  const reaches = (who, stops) => (stops.length === who ? ['a', 'b'] : [])
  expect((await sweep({ reaches, throws: (_, stops) => stops.includes(site) })).fatal).toEqual([site])
})
