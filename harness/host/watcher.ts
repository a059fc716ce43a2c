// The native watcher of Node-API's calls: where it is, and whether a runtime can take it.
import { spawnSync } from 'node:child_process'
import { basename } from 'node:path'
import { whyNotHere, whyUnusable } from './binaries.js'
import { HEAP_NAME } from './guarded-heap.js'
import { nativeFile } from './paths.js'

export const WATCHER_NAME = 'isomatrix-watcher.so'
const PROBE = `try { process.dlopen({ exports: {} }, process.argv[1]) } catch (error) { console.log(error.message) }`
const PROBE_TIMEOUT_MS = 60_000

const reasons = new Map<string, string | null>()

export const watcherFile = (): string | null => nativeFile(WATCHER_NAME)

/** Whether a stack frame's library is the watcher or the guarded heap. Such frames are not the program's own. */
export const isWatcher = (library: string | null | undefined): boolean =>
  [WATCHER_NAME, HEAP_NAME].includes(basename(library ?? ''))

/** Why the watcher cannot be installed in the Node at this path, or null if it can. It is tried once, in a process. */
export function whyNoWatcher(runtime: string = process.execPath): string | null {
  if (!reasons.has(runtime)) {
    const missing = whyNotHere() ?? whyUnusable(WATCHER_NAME)
    if (missing !== null) return `Watching Node-API needs a native library of isomatrix's. ${missing}`
    const file = watcherFile() as string
    const env = { ...process.env, NODE_OPTIONS: '' }
    const probe = spawnSync(runtime, ['-e', PROBE, file], { env, encoding: 'utf8', timeout: PROBE_TIMEOUT_MS })
    // A shortage of processes says nothing about the watcher. A trial that goes unwatched says so itself.
    if (probe.error) return null
    const problem = probe.status === 0 ? probe.stdout.trim() : `it ended with ${probe.signal ?? `code ${probe.status}`}`
    reasons.set(runtime, problem ? `Node-API cannot be watched in ${runtime}: ${problem}.` : null)
  }
  return reasons.get(runtime) ?? null
}
