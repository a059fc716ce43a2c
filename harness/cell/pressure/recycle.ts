// Measures what the process uses as workers come and go.

import {
  FEWEST_MEASURED,
  MOST_MEASURED,
  mayBeFilling,
  mayBeGrowing,
  type Usage,
  WARM_UP_WORKERS,
} from '../../model/growth.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { createContext, heartbeat } from '../context.js'
import { HEAP_VARIABLE } from '../heap.js'
import type { LoadedWorkload } from '../load.js'
import type { MainStage } from '../modes/mode.js'
import { currentUsage } from '../platform.js'
import { type CellSpec, type Moment, monotonicNow, TMP_FOLDER } from '../protocol.js'
import { nextTurn, pause } from '../timers.js'
import type { ThreadHandle } from '../workers/thread.js'
import { runTogether } from '../workers/worker.js'
import { collectFully, collectOnce } from './collector.js'
import { reportRounds } from './rounds.js'

/** The guarded heap counts lost memory, so no further worker is needed to estimate it. */
const isGuarded = HEAP_VARIABLE in process.env
const EMPTY_WORKERS = 3
/** The worker that measures its calls makes those of so many workers. It takes two to tell what calls add. */
const MEASURED_TURNS = { least: 2, most: 4 }
/** Time for threads that are on their way out, and for allocators that give memory back after a delay. */
const SETTLE_MS = 1000
/** The shares of the timeout within which the series, and then the worker that measures its calls, should end. */
const SHARE_OF_TIMEOUT = { series: 0.5, all: 0.7 }

type Recycler = Pick<MainStage, 'needsWorker' | 'startAgain' | 'weighGrowth'>

export function createRecycler(spec: CellSpec, start: (spec: CellSpec, id: number) => ThreadHandle): Recycler {
  const series: Usage[] = []
  const began = monotonicNow()
  const loads: Promise<boolean>[] = []
  const allLoaded = async (): Promise<boolean> => (await Promise.all(loads)).every(Boolean)

  function hasTimeFor(workers: number, share = SHARE_OF_TIMEOUT.series): boolean {
    const each = (monotonicNow() - began) / loads.length
    return each * (loads.length + workers) < spec.timeoutMs * share
  }

  function isEnough(): boolean {
    const measured = series.length - 1
    if (!hasTimeFor(1)) return true
    if (mayBeFilling(series)) return false
    return measured >= MOST_MEASURED || (measured >= FEWEST_MEASURED && !mayBeGrowing(series))
  }

  return {
    async needsWorker(id) {
      const isOptional = id >= spec.workers
      if (isOptional && !(await allLoaded())) return false
      if (id < WARM_UP_WORKERS) return !isOptional || hasTimeFor(1)
      collectOnce()
      series.push({ ...currentUsage(), ...(isGuarded && { bytes: null }) })
      const isDone = isOptional && isEnough()
      if (isDone && mayBeGrowing(series)) await pause(Math.min(SETTLE_MS, spec.timeoutMs / 15))
      measure('after-worker')
      return !isDone
    },
    startAgain(id) {
      const thread = start(id < spec.workers ? spec : withOwnTmpDir(spec, id), id)
      loads.push(thread.loaded)
      return thread
    },
    async weighGrowth() {
      if (series.length === 0 || !(await allLoaded())) return
      const turns = Math.max(MEASURED_TURNS.least, Math.min(spec.workers, MEASURED_TURNS.most))
      const id = loads.length
      for (let count = 0; count <= EMPTY_WORKERS; count++) {
        if (count > 0) await runEmptyWorker()
        collectOnce()
        measure('after-empty-worker')
      }
      if (!hasTimeFor(turns, SHARE_OF_TIMEOUT.all)) return
      await runTogether([start({ ...withOwnTmpDir(spec, id), measuredTurns: turns }, id)])
      collectOnce()
      measure('after-measured-worker')
    },
  }
}

/** A worker beyond the cell's own repeats the calls of one of them. It is told to measure them, or it just makes them. */
export async function callAgain(spec: CellSpec, workload: LoadedWorkload, id: number): Promise<void> {
  if (!spec.measuredTurns) return void (await makeCalls(spec, workload, id % spec.workers))
  for (let worker = 0; worker < spec.measuredTurns; worker++) {
    const isWell =
      worker < spec.workers ? await makeCalls(spec, workload, worker) : await repeatCalls(spec, workload, id)
    if (!isWell) return
    measure('after-calls')
    await collectFully()
    await nextTurn()
    report({ type: 'usage', moment: 'after-collection', usage: withoutSpareHeap(currentUsage()) })
  }
}

/** Makes the only worker's calls a second time, for what they leave behind. Not every workload can take that. */
async function repeatCalls(spec: CellSpec, workload: LoadedWorkload, id: number): Promise<boolean> {
  const { call } = workload
  const again = withOwnTmpDir(spec, id + 1)
  let isWell = true
  await reportRounds(workload, async () => {
    try {
      for (let iteration = 0; iteration < spec.iterations; iteration++) {
        await call(createContext(again, 0, iteration, true))
        heartbeat()
      }
    } catch {
      isWell = false
      report({ type: 'limit', limit: 'repeat-throws' })
    }
  })
  return isWell
}

/** The files of the worker whose calls it repeats must not be in its way. */
function withOwnTmpDir(spec: CellSpec, id: number): CellSpec {
  const tmpFolder = `${TMP_FOLDER}-${id}`
  process.getBuiltinModule('node:fs').mkdirSync(`${spec.folder}/${tmpFolder}`)
  return { ...spec, tmpFolder }
}

/** V8 enlarges its heap for calls that make much garbage, and keeps the empty space. */
function withoutSpareHeap(usage: Usage): Usage {
  const heap = process.getBuiltinModule('node:v8').getHeapStatistics()
  return { ...usage, bytes: usage.bytes && usage.bytes - (heap.total_physical_size - heap.used_heap_size) }
}

function runEmptyWorker(): Promise<unknown> {
  const { Worker } = process.getBuiltinModule('node:worker_threads')
  return process.getBuiltinModule('node:events').once(new Worker('', { eval: true }), 'exit')
}

function measure(moment: Moment): void {
  report({ type: 'usage', moment, usage: currentUsage() })
}
