// One worker's calls, one at a time, with garbage collections during and after each.

import { loadOwnAddon } from '../binaries.js'
import { isThenable, makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { type GuardedHeap, HEAP_VARIABLE } from '../heap.js'
import type { LoadedWorkload } from '../load.js'
import { canPoisonMemory } from '../platform.js'
import { type CellSpec, monotonicNow } from '../protocol.js'
import { nextTurn, pause } from '../timers.js'
import { WATCHER_VARIABLE } from '../watcher.js'
import { collectFully, collectOnce } from './collector.js'
import { stopwatch } from './stopwatch.js'

/** The workers share this time for collections. A large heap uses it up, and later calls then go without. */
const COLLECTING_MS = 1000
/** Worker 0 goes on beyond its share, so that each iteration is tested. This much of the timeout is the limit for all. */
const SHARE_OF_TIMEOUT = 1 / 3
/** A call may start native work only after it has awaited something else. It is watched for that so many times. */
const LOOKS = 50
const LOOK_EVERY_MS = 2

export function callCollecting(spec: CellSpec, workload: LoadedWorkload, worker: number): Promise<boolean> {
  if (!canPoisonMemory()) report({ type: 'limit', limit: 'not-poisoned' })
  const gate = watcherFile ? loadOwnAddon<WorkGate>(watcherFile) : null
  if (!gate) report({ type: 'limit', limit: 'work-not-held' })
  const heap = heapFile ? loadOwnAddon<GuardedHeap>(heapFile) : null
  const { call } = workload
  const share = Math.min(COLLECTING_MS, spec.timeoutMs / 5) / spec.workers
  let timeLeft = worker === 0 ? spec.timeoutMs * SHARE_OF_TIMEOUT - share * (spec.workers - 1) : share
  let mustTell = worker === 0

  async function timed(collect: () => unknown): Promise<void> {
    const [start, spent] = [monotonicNow(), stopwatch()]
    await collect()
    // Worker 0's limit keeps the trial within its timeout.
    timeLeft -= worker === 0 ? monotonicNow() - start : spent()
  }

  async function callOnce(...parameters: unknown[]): Promise<unknown> {
    heap?.markCall?.()
    if (timeLeft <= 0) {
      if (mustTell) report({ type: 'limit', limit: 'not-collected' })
      mustTell = false
      return call(...parameters)
    }
    let value: unknown
    gate?.closeGate()
    try {
      const returned = call(...parameters)
      value = isThenable(returned) ? await collectWhilePending(returned, gate, () => timed(collectFully)) : returned
      // Work that the call did not wait for.
      if (gate?.isWorkWaiting()) await timed(collectFully)
    } finally {
      gate?.openGate()
    }
    await timed(collectOnce)
    await nextTurn()
    return value
  }
  return makeCalls(spec, { ...workload, call: callOnce }, worker)
}

/** Collects at once, and again whenever more work waits at the gate. The looks end, so that a deadlock still shows. */
async function collectWhilePending(
  returned: PromiseLike<unknown>,
  gate: WorkGate | null,
  collect: () => Promise<void>,
): Promise<unknown> {
  const promise = Promise.resolve(returned)
  let isPending = true
  const settled = Promise.allSettled([promise]).then(() => {
    isPending = false
  })
  for (let look = 0; isPending && look < (gate ? LOOKS : 1); look++) {
    if (look === 0 || gate?.isWorkWaiting()) await collect()
    gate?.letWorkThrough()
    await Promise.race([settled, pause(LOOK_EVERY_MS)])
  }
  gate?.openGate()
  return promise
}

/** The watcher's functions that make Node-API's async work wait before it starts, so that a collection can come first. */
interface WorkGate {
  closeGate(): void
  /** Whether this thread has queued work since the gate was closed, or last let work through. */
  isWorkWaiting(): boolean
  /** The gate stays closed for later work. */
  letWorkThrough(): void
  openGate(): void
}

// Taken now, in case the workload changes the environment.
const { [WATCHER_VARIABLE]: watcherFile, [HEAP_VARIABLE]: heapFile } = process.env
