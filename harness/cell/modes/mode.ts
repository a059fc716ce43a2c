// What a mode is, and what it can ask for.
//
// A mode is written once and runs in two places. In a cell it gets the stages in `../stage`, which report each step.
// A reproduction holds the text of the same functions, with the steps in `diagnose/reproduce/templates`. So a mode's
// functions may use only their stage and Node's globals. Write each use as `stage.name`, which is how a reproduction
// finds the steps that it needs.
import type { WorkerKind } from '../../model/modes.js'
import type { LoadedWorkload } from '../load.js'
import type { Forker } from '../workers/forked.js'
import type { ThreadHandle } from '../workers/thread.js'
import type { WorkerHandle } from '../workers/worker.js'

export interface Mode {
  /** What the main thread does. It rejects only if the harness fails. */
  main(stage: MainStage): Promise<void>
  /** What each thread from `startThread` does, if that is not `loadAndCall`. */
  worker?(stage: WorkerStage): Promise<void>
}

export type PlainStage = Pick<MainStage, 'ids' | 'load' | 'call' | 'inTurn' | 'start' | 'runTogether'>

export interface MainStage {
  /** The workers' numbers. */
  ids: number[]
  /** Loads the workload on the main thread. Null if it cannot be called, and the reason has been reported. */
  load(): Promise<LoadedWorkload | null>
  /** Like `load`, but each time after the first it evaluates all JavaScript again, over the same binaries. */
  loadAfresh(): Promise<LoadedWorkload | null>
  /** Like `loadAfresh`, but each evaluation, the first too, is in a new `vm` context. */
  loadInRealm(): Promise<LoadedWorkload | null>
  /** Makes one worker's calls on the main thread. False if one threw. */
  call(workload: LoadedWorkload, id: number): Promise<boolean>
  /** Makes one worker's calls on the main thread, in several rounds, with many in flight at once. */
  callAtOnce(workload: LoadedWorkload, id: number): Promise<void>
  /** Makes one worker's calls on the main thread, and collects garbage during and after each. */
  callCollecting(workload: LoadedWorkload, id: number): Promise<unknown>
  /** The main thread acts as each worker in turn. */
  inTurn(act: (id: number) => Promise<unknown>): Promise<void>
  /** Starts a worker of the kind that the mode's row or the cell's plan gives it: `threads`, `fork` or `spawn`. */
  start(id: number): WorkerHandle
  /** Starts a plain worker thread, which runs the mode's `worker` function. */
  startThread(id: number): ThreadHandle
  /** Measures what the workers so far have left behind, and says whether it takes another to rule out a leak. */
  needsWorker(id: number): Promise<boolean>
  /** Like `startThread`, for any number of workers. Those beyond the cell's own repeat their calls. */
  startAgain(id: number): ThreadHandle
  /** Makes the measurements that the workers' growth is held against. */
  weighGrowth(): Promise<void>
  /** Waits for all to load, starts their calls together, and waits for them to end. */
  runTogether(workers: WorkerHandle[]): Promise<void>
  /** Like `runTogether`, but terminates each thread once its calls have returned. They must use `callThenWait`. */
  runThenTerminate(threads: ThreadHandle[]): Promise<void>
  /** Lets a worker make its calls once more, or load and make them for the first time, and waits for that. */
  giveTurn(worker: ThreadHandle): Promise<void>
  /** Tells a worker that it has had its last turn, and waits for it to end. */
  dismiss(worker: ThreadHandle): Promise<void>
  /** Runs `stop` a seeded moment after each worker's first call has returned, unless none is calling any more. */
  interrupt(workers: ThreadHandle[], stop: () => unknown): Promise<void>
  /** Counts the mode as finished, and calls `process.exit(0)`. */
  exit(): never
  /** Starts one worker after another, and stops each where the native watcher holds it. */
  sweep(): Promise<void>
  /** The numbers of the workers of these kinds, kind by kind. */
  idsOf(...kinds: WorkerKind[]): number[]
  /** Makes fork(2) children. Null if they could not load the workload, and the cell has been skipped. */
  forker(): Forker | null
}

export interface WorkerStage {
  /** Loads the workload, and waits until all workers have. Null if it failed. */
  load(): Promise<LoadedWorkload | null>
  /** Makes this worker's calls. */
  call(workload: LoadedWorkload): Promise<void>
  /** Makes this worker's calls, tells the main thread, and listens on a port until it is terminated. */
  callThenWait(workload: LoadedWorkload): Promise<void>
  /** Makes the calls of a worker from `startAgain`. */
  callAgain(workload: LoadedWorkload): Promise<void>
  /** Makes this worker's calls again and again for a set time, with as little as possible between them. */
  callInTightLoop(workload: LoadedWorkload): Promise<void>
  /** Makes this worker's calls now, and again for each later turn, until it is dismissed. */
  callInTurns(workload: LoadedWorkload): Promise<void>
  /** Calls until the worker is stopped. Meanwhile only the workload holds the event loop open. */
  callUntilStopped(workload: LoadedWorkload): Promise<void>
  /** Loads the workload and makes its calls, while the native watcher follows this thread. */
  runFollowed(): Promise<void>
  /** Holds the event loop open with a message port, as a pool's worker does. */
  keepListening(): void
  /** Runs `stop` a seeded moment after the first call has returned, unless the worker is not calling any more. */
  interrupt(stop: () => unknown): void
  /** An error that is no fault when it goes uncaught. */
  plannedError: Error
}
