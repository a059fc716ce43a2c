// What each mode does. `mode.ts` has the rules that these functions must keep.
import type { WorkloadMode } from '../../model/modes.js'
import type { MainStage, Mode, PlainStage, WorkerStage } from './mode.js'

/** Also makes the serial baseline, and the calls of `isolatedMap`. */
export async function serial(stage: PlainStage): Promise<void> {
  const workload = await stage.load()
  if (workload) await stage.inTurn((id) => stage.call(workload, id))
}

/** `threads`, `fork` and `spawn`, which differ only in the kind of worker. */
export async function allAtOnce(stage: PlainStage): Promise<void> {
  await stage.runTogether(stage.ids.map(stage.start))
}

/** What a thread from `startThread` does, unless its mode has a `worker` function. */
export async function loadAndCall(stage: WorkerStage): Promise<void> {
  const workload = await stage.load()
  if (workload) await stage.call(workload)
}

async function allThreadsAtOnce(stage: MainStage): Promise<void> {
  await stage.runTogether(stage.ids.map(stage.startThread))
}

async function keepCalling(stage: WorkerStage): Promise<void> {
  const workload = await stage.load()
  if (workload) await stage.callUntilStopped(workload)
}

/** `random`, and the three fork(2) modes, each of which is a mix with one kind of worker. */
async function mixed(stage: MainStage): Promise<void> {
  const startOthers = () => stage.idsOf('threads', 'fork', 'spawn').map(stage.start)
  const [served, early, late] = [stage.idsOf('forkserver'), stage.idsOf('os-fork'), stage.idsOf('fork-after-parallel')]
  if (served.length + early.length + late.length === 0) return stage.runTogether(startOthers())

  // Every fork comes before the first thread or child process, from a parent in the state that the kind asks for.
  const forker = stage.forker()
  if (!forker) return
  const server = served.length > 0 ? await forker.forkServer(served) : null
  const workload = await stage.load()
  if (!workload) return server?.wait()
  const forked = await forker.forkWorkers(early, workload)
  if (served.length + late.length > 0) await stage.call(workload, 0)
  forked.push(...(await forker.forkWorkers(late, workload)), ...(server?.start() ?? []))
  await stage.runTogether([...forked.map((hold) => hold()), ...startOthers()])
  server?.wait()
  if (early.length + late.length > 0) await stage.call(workload, 0)
}

export const MODE_CODE: Record<WorkloadMode, Mode> = {
  serial: { main: serial },
  threads: { main: allAtOnce },
  fork: { main: allAtOnce },
  spawn: { main: allAtOnce },
  'os-fork': { main: mixed },
  forkserver: { main: mixed },
  'fork-after-parallel': { main: mixed },
  random: { main: mixed },
  'main-first': {
    async main(stage) {
      const workload = await stage.load()
      if (!workload || !(await stage.call(workload, 0))) return
      await stage.runTogether(stage.ids.map(stage.startThread))
      await stage.call(workload, 0)
    },
  },
  /** It uses one thread, so that what it finds comes from the overlap alone. */
  overlap: {
    async main(stage) {
      const workload = await stage.load()
      if (workload) await stage.inTurn((id) => stage.callAtOnce(workload, id))
    },
  },
  /** Its calls never overlap, so that what it finds comes from the collections alone. */
  collect: {
    async main(stage) {
      const workload = await stage.load()
      if (workload) await stage.inTurn((id) => stage.callCollecting(workload, id))
    },
  },
  hammer: {
    main: allThreadsAtOnce,
    async worker(stage) {
      const workload = await stage.load()
      if (workload) await stage.callInTightLoop(workload)
    },
  },
  recycle: {
    async main(stage) {
      for (let id = 0; await stage.needsWorker(id); id++) await stage.runTogether([stage.startAgain(id)])
      await stage.weighGrowth()
    },
    async worker(stage) {
      const workload = await stage.load()
      if (workload) await stage.callAgain(workload)
    },
  },
  sequential: {
    async main(stage) {
      for (const id of stage.ids) await stage.runTogether([stage.startThread(id)])
    },
  },
  handover: {
    async main(stage) {
      let older = stage.startThread(0)
      await stage.giveTurn(older)
      for (const id of stage.ids.slice(1)) {
        const newer = stage.startThread(id)
        await stage.giveTurn(newer)
        await stage.giveTurn(older)
        await stage.dismiss(older)
        await stage.giveTurn(newer)
        older = newer
      }
      await stage.dismiss(older)
    },
    async worker(stage) {
      const workload = await stage.load()
      if (workload) await stage.callInTurns(workload)
    },
  },
  /** Like Vitest's `threads` pool, which terminates each worker once its test file has finished. */
  'terminate-idle': {
    async main(stage) {
      await stage.runThenTerminate(stage.ids.map(stage.startThread))
    },
    async worker(stage) {
      const workload = await stage.load()
      if (workload) await stage.callThenWait(workload)
    },
  },
  terminate: {
    async main(stage) {
      const threads = stage.ids.map(stage.startThread)
      const stops = threads.map((thread) => stage.interrupt([thread], () => thread.terminate()))
      await Promise.all([stage.runTogether(threads), ...stops])
    },
    worker: keepCalling,
  },
  'exit-busy': {
    async main(stage) {
      const threads = stage.ids.map(stage.startThread)
      await Promise.all([stage.runTogether(threads), stage.interrupt(threads, stage.exit)])
    },
    worker: keepCalling,
  },
  /** The workload's `uncaughtException` handlers get the error. Whether they exit, throw or return, the worker ends. */
  'worker-throw': {
    main: allThreadsAtOnce,
    async worker(stage) {
      // Taken before the workload can mock `process`.
      const { exit: end, nextTick } = process
      const workload = await stage.load()
      if (!workload) return
      stage.keepListening()
      stage.interrupt(() => {
        nextTick(() => end.call(process, 1))
        throw stage.plannedError
      })
      await stage.callUntilStopped(workload)
    },
  },
  /** One process of a sweep. `trial/sweep` decides which sites it is for. */
  'stop-sweep': {
    main: (stage) => stage.sweep(),
    worker: (stage) => stage.runFollowed(),
  },
  /** Like Jest for each test file, gives each worker a new module registry that shares only the native binaries. */
  reevaluate: {
    async main(stage) {
      const first = await stage.loadAfresh()
      if (!first || !(await stage.call(first, 0))) return
      await stage.inTurn(async (id) => {
        const workload = await stage.loadAfresh()
        if (workload) await stage.call(workload, id)
      })
    },
  },
  /** Like a Jest worker for each test file, gives each worker a new `vm` context that shares only the native binaries. */
  realm: {
    async main(stage) {
      const first = await stage.loadInRealm()
      if (!first || !(await stage.call(first, 0))) return
      await stage.inTurn(async (id) => {
        const workload = await stage.loadInRealm()
        if (workload) await stage.call(workload, id)
      })
    },
  },
}
