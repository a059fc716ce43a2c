// Notes what a crash report needs to know of one thread of a command: its binaries, its workers and its test file.

import type { Worker } from 'node:worker_threads'
import { binaryPath, kernelThreadId, mappedLibraries, runtimeVersions } from '../platform.js'
import { recordAfter, recordBefore } from '../recorder.js'
import { watchWorkerStarts } from '../worker-starts.js'
import { loadFailed, loadSucceeded, noteErrorsAtExit, watchFailedLoads } from './failed-loads.js'
import { watchPorts, watchSockets, watchTimers } from './handles.js'
import { quietly } from './hooks.js'
import { markAlive, note } from './notes.js'
import { PRELOAD_NAME } from './protocol.js'
import { watchMocha, watchVitestAndJest } from './test-files.js'
import { followCalls, threadExiting, workerStopped } from './unawaited.js'

/** A tool that rewrites NODE_OPTIONS can leave the preload in it twice, spelt in two ways. */
const WATCHED = Symbol.for('isomatrix.watched')

export function watchThread(): void {
  if (WATCHED in process) return
  Object.defineProperty(process, WATCHED, {})
  const testScript = process.env.NODE_TEST_CONTEXT ? (process.argv[1] ?? null) : null
  const startsTests = process.execArgv.includes('--test')
  note({
    type: 'thread',
    tid: kernelThreadId(),
    parent: process.ppid,
    startsTests,
    testScript,
    runtime: runtimeVersions(),
  })
  for (const watch of [
    markAlive,
    watchBinaries,
    watchFailedLoads,
    watchWorkers,
    watchExit,
    watchTimers,
    watchSockets,
    watchPorts,
    watchVitestAndJest,
    watchMocha,
  ])
    quietly(watch)
}

function watchBinaries(): void {
  const loaded = new Set<string>()
  const apply = (dlopen: typeof process.dlopen, self: unknown, parameters: unknown[]): void => {
    const file = binaryPath(parameters[1])
    recordBefore(file)
    quietly(followCalls)
    // A load that crashes never gets to the note below.
    note({ type: 'loading', file })
    // One more frame is kept, to make up for this one, which is taken out of an error's stack.
    const canKeepMore = Reflect.set(Error, 'stackTraceLimit', Error.stackTraceLimit + 1)
    try {
      Reflect.apply(dlopen, self, parameters)
    } catch (error) {
      quietly(() => noteRefusal(file, error as Error))
      throw error
    } finally {
      if (canKeepMore) Error.stackTraceLimit--
    }
    note(loaded.has(file) ? { type: 'loading', file: null } : { type: 'binary', file, mapped: mappedLibraries() })
    loaded.add(file)
    quietly(loadSucceeded)
    recordAfter(file)
  }
  process.dlopen = new Proxy(process.dlopen, { apply })
}

function noteRefusal(file: string, error: Error): void {
  note({ type: 'binary-error', file, message: String(error?.message), mapped: mappedLibraries() })
  const lines = (error.stack as string).split('\n')
  error.stack = lines.filter((line) => !line.includes(PRELOAD_NAME)).join('\n')
  loadFailed(file)
}

function watchWorkers(): void {
  watchWorkerStarts((id, callers) => note({ type: 'own-worker', id, callers }))
  const { prototype } = process.getBuiltinModule('node:worker_threads').Worker
  // The note comes first, since the worker may crash as soon as it is told to stop.
  prototype.terminate = new Proxy(prototype.terminate, {
    apply(terminate, worker: Worker, parameters) {
      quietly(() => note({ type: 'terminating', worker: worker.threadId }))
      const stopping = Reflect.apply(terminate, worker, parameters)
      quietly(() => workerStopped(worker.threadId))
      return stopping
    },
  })
  process.getBuiltinModule('node:diagnostics_channel').subscribe('worker_threads', (message) => {
    const { worker } = message as { worker: Worker }
    const { threadId } = worker
    // A listener for `error` itself would keep an unhandled one from being thrown.
    worker.on(process.getBuiltinModule('node:events').errorMonitor, (error) => {
      if (error?.code === 'ERR_WORKER_OUT_OF_MEMORY') note({ type: 'out-of-heap', worker: threadId })
    })
    worker.once('exit', () => note({ type: 'ended', worker: threadId }))
  })
}

/** `process.exit()` sets `_exiting`. A listener for `exit` would count towards the program's limit of listeners. */
function watchExit(): void {
  const { set } = Object.getOwnPropertyDescriptor(process, '_exiting') ?? {}
  if (set === undefined) return
  Object.defineProperty(process, '_exiting', {
    set(value) {
      if (value) note({ type: 'exiting' })
      if (value) quietly(noteErrorsAtExit)
      if (value) quietly(threadExiting)
      set.call(this, value)
    },
  })
}
