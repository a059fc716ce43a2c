// Under `--stress`: notes the native calls that a test file leaves running. The watcher's recorder follows the calls, and
// holds those of a worker thread in flight until the runner stops it.
import { loadRecorder, type Recorder } from '../recorder.js'
import { STRESS_VARIABLE } from '../watcher.js'
import { quietly } from './hooks.js'
import { note } from './notes.js'

const { threadId } = process.getBuiltinModule('node:worker_threads')
const isStressed = Boolean(process.env[STRESS_VARIABLE])
/** What `jest-circus` calls its listener for uncaught exceptions, which it removes after a file's last hook. */
const JEST_LISTENERS = ['uncaught', 'uncaughtExceptionListener']

interface FileRun {
  hasEnded: boolean
}

interface VitestState {
  current?: { filepath?: string }
}

let calls: Recorder | undefined
let run: FileRun = { hasEnded: false }
const watchedStates = new WeakSet<object>()

/** Call it before an addon loads. */
export function followCalls(): void {
  if (!isStressed || calls !== undefined) return
  calls = loadRecorder()
  if (calls?.causeHere) followCauses(calls)
}

export function watchVitestEnd(state: object): void {
  if (!isStressed || watchedStates.has(state)) return
  watchedStates.add(state)
  // Vitest keeps its running task here, and clears it when a file has finished.
  let { current } = state as VitestState
  Object.defineProperty(state, 'current', {
    ...{ enumerable: true, configurable: true, get: () => current },
    set(task) {
      if (task === undefined && current?.filepath) quietly(fileEnded)
      current = task
    },
  })
}

export function watchJestEnd(): void {
  if (!isStressed || watchedStates.has(process)) return
  watchedStates.add(process)
  process.on('removeListener', (event, listener) => {
    if (event === 'uncaughtException' && JEST_LISTENERS.includes(listener.name)) quietly(fileEnded)
  })
}

/** Other runners let a file's calls finish, unless they exit. An exit waits for Node's pool, so nothing stays held. */
export function threadExiting(): void {
  if (!run.hasEnded) noteRunning(0)
  calls?.releaseCalls?.(threadId)
}

export function workerStopped(worker: number): void {
  if (isStressed && worker > 0) loadRecorder()?.releaseCalls?.(worker)
}

export function fileStarted(): void {
  run = { hasEnded: false }
  calls?.takeRunningCalls?.(0)
  if (threadId > 0) calls?.releaseCalls?.(threadId)
}

function fileEnded(): void {
  run.hasEnded = true
  noteRunning(threadId)
}

function noteRunning(heldFor: number): void {
  const origins = calls?.takeRunningCalls?.(heldFor) ?? []
  if (origins.length > 0) note({ type: 'unawaited', origins })
}

/**
 * A package may reach its addon only in a later callback, as bcrypt does once it has random bytes. No line of the user's
 * is on the stack by then, so each callback is told which of the user's calls led to it.
 */
function followCauses(recorder: Recorder): void {
  const { createHook, executionAsyncResource } = process.getBuiltinModule('node:async_hooks')
  const causes = new WeakMap<object, { caller: number | undefined; run: FileRun }>()
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== 'PROMISE' && type !== 'TickObject') causes.set(resource, { caller: recorder.causeHere?.(), run })
    },
    before() {
      const cause = causes.get(executionAsyncResource())
      if (cause) recorder.resumeCause?.(cause.caller)
    },
    after() {
      if (!run.hasEnded) return
      // The file's call may have reached the addon only now.
      const cause = causes.get(executionAsyncResource())
      if (cause?.run === run && cause.caller !== undefined) noteRunning(threadId)
    },
  })
  // Hooks on promises would slow every one, and add properties that a test can see. Node installs them through this.
  const { promiseHooks } = process.getBuiltinModule('node:v8')
  const { createHook: hookPromises } = promiseHooks
  if (!hasAsyncHooks()) Reflect.set(promiseHooks, 'createHook', () => () => {})
  try {
    hook.enable()
  } finally {
    Reflect.set(promiseHooks, 'createHook', hookPromises)
  }
}

/** A program that follows promises itself, as with `AsyncLocalStorage`, must keep its hooks. */
const hasAsyncHooks = (): boolean => Object.getOwnPropertySymbols(Promise.resolve()).length > 0
