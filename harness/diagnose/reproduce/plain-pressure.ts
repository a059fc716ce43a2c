// The members of the plain stages that put pressure on a workload. They do what `cell/pressure` does, more simply.
import { BURST_MS, HAMMER_CPU_MS } from '../../cell/pressure/hammer.js'
import { OVERLAP_ROUNDS } from '../../cell/pressure/overlap.js'
import { LEAK_PER_WORKER, WARM_UP_WORKERS } from '../../model/growth.js'

export const GROWS = 'Each worker leaves something behind'
const MEASURED_WORKERS = 20

/** `call` is the text that makes call number `count`. With `compares`, values go to `seen`. */
interface Calls {
  call: string
  compares: boolean
}

export const callAtOnce = ({ call, compares }: Calls): string => `async callAtOnce(workload, worker) {
  const one = async (count) => ${compares ? `structuredClone(await ${call})` : call}
  for (let round = 0; round < ${OVERLAP_ROUNDS}; round++) {
    const counts = [...Array(CALLS).keys()]
    const values = round === 0 || CALLS > 2 ? [await one(counts.shift())] : []
    values.push(...(await Promise.all(counts.map(one))))${compares ? '\n    seen.push([worker, values])' : ''}
  }
}`

export const callCollecting = ({ call, compares }: Calls): string => `async callCollecting(workload, worker) {
  const values = []
  for (let count = 0; count < CALLS; count++) {
    // Keeps the thread pool busy, so that the collection comes before the call's async work.
    for (let thread = 0; thread < 4; thread++) require('node:crypto').pbkdf2('', '', 20_000, 32, 'sha256', () => {})
    const [value] = await Promise.all([${call}, collect()])
    await collect()
    values.push(value)
  }${compares ? '\n  seen.push([worker, values])' : ''}
}`

export const COLLECT_FUNCTION = `async function collect() {
  require('node:v8').setFlagsFromString('--expose-gc')
  const gc = require('node:vm').runInNewContext('gc')
  gc()
  await new Promise(setImmediate) // Finalizers run now.
  gc()
}`

/** A plain call costs more than a cell's, so the script gets more time. */
export const callInTightLoop = ({ call, compares }: Calls): string => `async callInTightLoop(workload) {
  const worker = workerData
  const start = process.cpuUsage()${compares ? '\n  let sent' : ''}
  for (const end = Date.now() + 5000; Date.now() < end && process.cpuUsage(start).user < ${3 * HAMMER_CPU_MS}_000; ) {
    for (const pause = Date.now() + ${BURST_MS}; Date.now() < pause; ) {
      const values = []
      for (let count = 0; count < CALLS; count++) values.push(await ${call})${compares ? SEND_IF_CHANGED : ''}
    }
    await new Promise(setImmediate) // Finalizers run now.
  }
}`

const SEND_IF_CHANGED = `
      if (!require('node:util').isDeepStrictEqual(values, sent)) parentPort.postMessage({ returned: (sent = values) })`

export const NEEDS_WORKER = `async needsWorker(id) {
  await collect()
  const count = (folder) => (require('node:fs').existsSync(folder) ? require('node:fs').readdirSync(folder).length : 0)
  this.now = { bytes: process.memoryUsage.rss(), threads: count('/proc/self/task'), descriptors: count('/proc/self/fd') }
  if (id === ${WARM_UP_WORKERS}) this.warm = this.now
  return id < ${WARM_UP_WORKERS + MEASURED_WORKERS}
}`

export const WEIGH_GROWTH = `weighGrowth() {
  for (const [name, limit] of Object.entries(${JSON.stringify(LEAK_PER_WORKER)})) {
    const each = (this.now[name] - this.warm[name]) / ${MEASURED_WORKERS}
    assert(each < limit, \`${GROWS}: \${each} \${name}\`)
  }
}`
