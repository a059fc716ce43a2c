// One run of a sweep of tests. The watcher holds the worker that runs them at a site, and the main thread stops it.
import type { Worker } from 'node:worker_threads'
import type { SweepStage } from '../protocol.js'
import { type SweepControls, WATCHER_VARIABLE } from '../watcher.js'
import { TESTS_SWEEP_FILE, type TestsSweep } from './protocol.js'
import { depth, FOLLOWED, loadOwnAddon, orders, STOPS, shared, testFile } from './state.js'

const { existsSync, readFileSync, writeFileSync } = process.getBuiltinModule('node:fs')
const { threadId } = process.getBuiltinModule('node:worker_threads')
const { env, exit } = process
const { clearTimeout, setTimeout } = globalThis

/** How long a runner has to go on to its next file, after one of its own workers was stopped. */
const NEXT_WORKER_MS = 1000
/** Only one process of a run makes stops. This file says that one has. */
const STOPPED_FILE = `${orders.folder}/stopped`

const readPlan = (): TestsSweep => JSON.parse(readFileSync(`${orders.folder}/${TESTS_SWEEP_FILE}`, 'utf8'))
const loadWatcher = (): SweepControls => loadOwnAddon(env[WATCHER_VARIABLE] as string)

export const hasBeenStopped = (): boolean => existsSync(STOPPED_FILE)

/** Call it on the main thread. */
export function openSweep(isHosted: boolean): void {
  const plan = readPlan()
  const watcher = loadWatcher()
  const workers = new Map<number, Worker>()
  let lastStopped = 0
  let ending: NodeJS.Timeout | undefined
  process.getBuiltinModule('node:diagnostics_channel').subscribe('worker_threads', (message) => {
    const { worker } = message as { worker: Worker }
    const id = worker.threadId
    workers.set(id, worker)
    clearTimeout(ending)
    worker.once('exit', () => {
      workers.delete(id)
      const wasFollowed = Atomics.compareExchange(shared, FOLLOWED, id, 0) === id
      if (isHosted || !wasFollowed || lastStopped === 0) return
      // A runner may wait for a worker that it has lost. And once one has got through its file, the rest would too.
      if (id !== lastStopped) exit(0)
      if (![...workers.keys()].some((other) => other > id)) ending = setTimeout(exit, NEXT_WORKER_MS, 0).unref()
    })
  })
  watcher.sweepOpen(plan.wanted.map((site) => `${site}\0`).join(''), plan.by, () => {
    writeFileSync(STOPPED_FILE, '')
    Atomics.add(shared, STOPS, 1)
    // `process.exit()` does not return, so the watcher itself lets the worker go on once Node has stopped it.
    if (plan.by === 'exit') exit(0)
    lastStopped = Atomics.load(shared, FOLLOWED)
    workers.get(lastStopped)?.terminate()
    watcher.sweepRelease()
  })
  // A runner that exits stops its workers and waits for them, and could not answer one that is held.
  if (plan.by === 'terminate') process.on('exit', () => watcher.sweepRelease())
}

/** A worker follows each stop, and so meets any damage that it left. */
export async function runUntilUnstopped(runCopy: () => Promise<void>): Promise<void> {
  const { wanted, workers, patienceMs } = readPlan()
  const least = wanted.length === 0 ? 1 : workers.least
  const isWorthStarting = (id: number): boolean =>
    id < workers.most && Atomics.load(shared, STOPS) === id && performance.now() < patienceMs
  for (let id = 0; id < least || isWorthStarting(id); id++) await runCopy()
}

let follower: { plan: TestsSweep; watcher: SweepControls } | undefined
let followed: { stage: SweepStage | ''; file: string | null } = { stage: '', file: null }

/** Has the watcher follow this thread from now on, or with an empty stage no longer. Gives the stage that it had. */
export function follow(stage: SweepStage | ''): SweepStage | '' {
  const before = followed.stage
  const file = testFile()
  // Only its parent can stop a worker.
  if (depth !== 1 || (stage === before && file === followed.file)) return before
  if (follower === undefined) {
    follower = { plan: readPlan(), watcher: loadWatcher() }
    process.on('exit', () => follow(''))
  }
  const { wanted, files, mostStops } = follower.plan
  // The watcher holds one thread at a time.
  if (wanted.length > 0 && ![0, threadId].includes(Atomics.compareExchange(shared, FOLLOWED, 0, threadId)))
    return before
  const number = wanted.length > 0 ? Atomics.load(shared, STOPS) : files.indexOf(file ?? '') + 1
  followed = { stage, file }
  follower.watcher.sweepFollow(String(number), wanted.length > 0 && number >= mostStops ? '' : stage)
  return before
}
