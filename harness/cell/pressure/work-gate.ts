import { plainDlopen } from '../binaries.js'
import { WATCHER_VARIABLE } from '../watcher.js'

/** The watcher's functions that make Node-API's async work wait before it starts, so that a collection can come first. */
export interface WorkGate {
  closeGate(): void
  /** Whether this thread has queued work since the gate was closed, or last let work through. */
  isWorkWaiting(): boolean
  /** The gate stays closed for later work. */
  letWorkThrough(): void
  openGate(): void
}

// Taken now, in case the workload changes the environment.
const watcherFile = process.env[WATCHER_VARIABLE]

/** Null if the cell has no watcher. */
export function workGate(): WorkGate | null {
  if (!watcherFile) return null
  const module = { exports: {} }
  plainDlopen(module, watcherFile)
  return module.exports as WorkGate
}
