// The standalone script for a fault that a sweep found. Plain Node cannot hold a worker at a site, so the script stops
// one worker after another at random moments near it.
import type { SweepFault } from '../../model/sweep.js'
import { CONTEXT_FUNCTION, seededRandomFunction } from './inputs.js'
import { block, FINISHED } from './plain-stage.js'
import { comment, loadFunction, reproductionScript, type ScriptPlan } from './script.js'

const MAIN = `async function main() {
  const end = Date.now() + SECONDS * 1000
  for (let round = 0; round < ROUNDS && Date.now() < end; round++) {
    const go = new Int32Array(new SharedArrayBuffer(4))
    const worker = new Worker(__filename, { workerData: go })
    await new Promise((ready) => worker.once('message', ready).once('exit', ready))
    Atomics.store(go, 0, 1)
    // More often short than long. A timer would be too coarse.
    const moment = performance.now() + LONGEST_MS / 100 ** Math.random()
    while (performance.now() < moment);
    await worker.terminate()
  }
  console.log('${FINISHED}')
}`

const READY = `// Starts the main thread's countdown.
function ready() {
  parentPort.postMessage('ready')
  while (Atomics.load(workerData, 0) === 0);
}`

const BEFORE_EACH_BINARY = [
  'const { dlopen } = process',
  block('process.dlopen = (...parameters) => {', ['ready()', 'dlopen(...parameters)']),
]

/** Without a `stop`, the fault struck while the sweep's workers only ran in turn. */
export function sweepScript(plan: ScriptPlan, stop: SweepFault | undefined): string | null {
  if (stop === undefined) return reproductionScript({ ...plan, mode: 'sequential' })
  if (stop.stops.by === 'terminate') return terminatingScript(plan, stop)
  return stop.condition === 'call-in-flight' ? reproductionScript({ ...plan, mode: 'exit-busy' }) : null
}

function terminatingScript(plan: ScriptPlan, { condition, stops }: SweepFault): string {
  const inCalls = condition === 'call-in-flight'
  // A binary's initialisation is over within a millisecond or two, and a stop there is easily hit.
  const isInInit = stops.sites.every((site) => site.startsWith('init '))
  const limits = isInInit ? { ROUNDS: 30, SECONDS: 3, LONGEST_MS: 2 } : { ROUNDS: 200, SECONDS: 8, LONGEST_MS: 20 }
  const work = block('async function work() {', [
    ...(inCalls ? [] : BEFORE_EACH_BINARY),
    'const workload = await load()',
    ...(plan.takesContext ? ['const contexts = Array.from({ length: CALLS }, (_, call) => context(0, call))'] : []),
    ...(inCalls ? ['ready()'] : []),
    block(`for (let count = 0; ${inCalls ? '' : 'count < CALLS'}; count++) {`, [
      `await workload(${plan.takesContext ? 'contexts[count % CALLS]' : ''})`,
      '// Rarely, so that most of the time is spent in the calls.',
      'if (count % 1000 === 999) await new Promise(setImmediate)',
    ]),
  ])
  return `${[
    [
      ...plan.heading.map(comment),
      `// It terminates one worker after another ${inCalls ? 'during their calls' : 'while they load the addon'}.`,
      "const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads')",
    ].join('\n'),
    Object.entries({ ...limits, CALLS: plan.iterations })
      .map(([name, value]) => `const ${name} = ${value}`)
      .join('\n'),
    loadFunction(plan),
    MAIN,
    work,
    READY,
    ...(plan.takesContext ? [seededRandomFunction(plan.seed), CONTEXT_FUNCTION] : []),
    'isMainThread ? main() : work()',
  ].join('\n\n')}\n`
}
