// The steps of a mode in plain Node. A script gets those that it uses, and `../script.ts` supplies `load`, `main`,
// `work` and the names in capitals. Each of the other templates replaces some of these steps.
import { pbkdf2 } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, writeSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'

export const ids = [...Array(WORKERS).keys()]

export const isMain = isMainThread

export const ownId = workerData

export const parent = parentPort

export const send = (to, message) => to.postMessage(message)

export const create = (id) => new Worker(__filename, { workerData: id })

export const ended = (worker) => new Promise((done) => worker.on('exit', done))

export const heard = (worker, word) => new Promise((done) => worker.on('message', (said) => said === word && done()))

export const start = (id) => Object.assign(create(id), { id })

export const startAgain = (id) => start(id % WORKERS)

export async function inTurn(act) {
  for (const id of ids) await act(id)
}

export async function runTogether(workers, finish = ended) {
  await Promise.all(workers.map((worker) => heard(worker, 'loaded')))
  for (const worker of workers) send(worker, 'go')
  await Promise.all(workers.map(finish))
}

export function runThenTerminate(workers) {
  return runTogether(workers, (worker) => heard(worker, 'idle').then(() => worker.terminate()))
}

export async function giveTurn(worker) {
  send(worker, 'go')
  await heard(worker, 'called')
}

export async function dismiss(worker) {
  send(worker, 'end')
  await once(worker, 'exit')
}

export async function interrupt(workers, stop) {
  await Promise.all(workers.map((worker) => heard(worker, 'busy')))
  await sleep(delay(workers[0].id))
  await stop()
}

export const delay = (id) => seededRandom('interrupt', TRIAL, id)() * MAX_DELAY_MS

export function exit() {
  finished()
  process.exit(0)
}

export function loadAfresh() {
  for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]
  return load()
}

export function loadInRealm() {
  // As Jest does, turn imports into `require`, which stays inside the realm.
  const asRequire = '((name) => ({ default: require(name), ...require(name) }))('
  const source = String(load).replace(/await import\((?:require\('node:url'\)\.pathToFileURL)?/g, asRequire)
  return createRealm().evaluate(__filename, `module.exports = ${source}`)()
}

export async function loadThenWait() {
  const workload = await load()
  send(parent, 'loaded')
  await once(parent, 'message')
  return workload
}

export const callOnce = (workload, id, count) => workload(contextOf(id, count))

export async function call(workload, id) {
  for (let count = 0; count < CALLS; count++) {
    await callOnce(workload, id, count)
    await nextTurn()
  }
  return true
}

export const callInWorker = (workload) => call(workload, ownId)

export async function callThenWait(workload) {
  await call(workload, ownId)
  parent.on('message', () => {})
  send(parent, 'idle')
}

export async function callInTurns(workload) {
  const repeating = forRepeats(workload)
  do {
    await call(repeating, ownId)
    send(parent, 'called')
  } while ((await once(parent, 'message'))[0] === 'go')
}

export async function callUntilStopped(workload) {
  const repeating = forRepeats(workload)
  for (let count = 0; ; count++) {
    await callOnce(repeating, ownId, count % CALLS)
    if (count === 0) afterFirstCall()
    await nextTurn()
  }
}

export const afterFirstCall = () => send(parent, 'busy')

export const forRepeats = (workload) => repeatable(workload, contextOf)

export async function callAtOnce(workload, id) {
  for (let round = 0; round < OVERLAP_ROUNDS; round++) {
    const counts = [...Array(CALLS).keys()]
    if (round === 0 || CALLS > 2) await callOnce(workload, id, counts.shift())
    await Promise.all(counts.map((count) => callOnce(workload, id, count)))
  }
}

export async function callInTightLoop(workload) {
  const before = process.cpuUsage()
  for (const end = Date.now() + 5000; Date.now() < end && process.cpuUsage(before).user < CPU_MS * 1000; ) {
    for (const pause = Date.now() + BURST_MS; Date.now() < pause; ) {
      for (let count = 0; count < CALLS; count++) await callOnce(workload, ownId, count)
    }
    await nextTurn() // Finalizers run now.
  }
}

export async function callCollecting(workload, id) {
  for (let count = 0; count < CALLS; count++) {
    // Keeps the thread pool busy, so that the collection comes before the call's async work.
    for (let thread = 0; thread < 4; thread++) pbkdf2('', '', 20_000, 32, 'sha256', () => {})
    await Promise.all([callOnce(workload, id, count), collect()])
    await collect()
  }
}

export async function collect() {
  setFlagsFromString('--expose-gc')
  const gc = runInNewContext('gc')
  gc()
  await nextTurn() // Finalizers run now.
  gc()
}

export const usage = []

export async function needsWorker(id) {
  await collect()
  const count = (folder) => (existsSync(folder) ? readdirSync(folder).length : 0)
  usage.push({
    bytes: process.memoryUsage.rss(),
    threads: count('/proc/self/task'),
    descriptors: count('/proc/self/fd'),
  })
  return id < WARM_UP_WORKERS + MEASURED_WORKERS
}

export function weighGrowth() {
  for (const [name, limit] of Object.entries(LEAK_PER_WORKER)) {
    const each = (usage.at(-1)[name] - usage[WARM_UP_WORKERS][name]) / MEASURED_WORKERS
    if (each >= limit) fail('leaked', `Each worker leaves ${each} ${name} behind`)
  }
}

export const tmpDir = tmpdir()

// The whole `ctx`, since a workload may hand it to a package that uses any part.
export function contextOf(worker, iteration) {
  return {
    worker,
    iteration,
    random: seededRandom(worker, iteration),
    tmpDir,
    artifactDir: tmpDir,
    heartbeat() {},
    metric() {},
    pauseTimeout: (f) => f(),
  }
}

// Gives the numbers that the failing trial had.
export function seededRandom(...keys) {
  const mix = (bits) => {
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return bits ^ (bits >>> 16)
  }
  let state = 0x811c9dc5
  for (const character of [SEED, ...keys].join('\0')) state = mix(state ^ character.codePointAt(0))
  return () => {
    state = (state + 0x9e3779b9) | 0
    return (mix(state) >>> 0) / 2 ** 32
  }
}

export function fail(fault, message) {
  throw Object.assign(new Error(message), { fault })
}

// Says in one line of JSON what ended the script.
export function reportError(error) {
  const line = JSON.stringify({
    fault: error?.fault ?? 'failed',
    error: String(error?.message ?? error).split('\n')[0],
  })
  if (isMainThread) writeSync(2, `\n${line}\n`)
}

export const finished = () => console.log('{"finished":true}')

export const run = () => (isMain ? main().then(finished) : work())
