// What two threads can gain on this machine just now, with work that they share perfectly.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { interleave } from './figures.mjs'

const STEPS = 20_000_000
const LOOP = `const { parentPort } = require('node:worker_threads')
parentPort.on('message', (steps) => {
  let sum = 0
  for (let step = 0; step < steps; step++) sum += Math.sqrt(step)
  parentPort.postMessage(sum)
})`

/**
 * Runs `work` between two measurements of a bare loop's speed-up from one thread to two, and gives their mean.
 * @template T
 * @param {boolean} smoke
 * @param {() => Promise<T>} work
 */
export async function besideBareLoop(smoke, work) {
  const before = await bareSpeedUp(smoke ? 1 : 11)
  const result = await work()
  return { result, bare: (before + (await bareSpeedUp(smoke ? 1 : 11))) / 2 }
}

/** @param {number} rounds */
async function bareSpeedUp(rounds) {
  const workers = [0, 1].map(() => new Worker(LOOP, { eval: true }))
  /** @param {number} threads */
  const timeOn = async (threads) => {
    const start = performance.now()
    const chosen = workers.slice(0, threads)
    for (const worker of chosen) worker.postMessage(STEPS / threads)
    await Promise.all(chosen.map((worker) => once(worker, 'message')))
    return performance.now() - start
  }
  // V8 optimises the loop during its first runs.
  await interleave(Math.min(rounds, 3), { two: () => timeOn(2) })
  const ms = await interleave(rounds, { one: () => timeOn(1), two: () => timeOn(2) })
  await Promise.all(workers.map((worker) => worker.terminate()))
  return ms.one / ms.two
}
