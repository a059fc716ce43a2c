// The guarded heap's library: where it is, and whether a runtime can take it.
import { spawnSync } from 'node:child_process'
import { HEAP_VARIABLE } from '../cell/heap.js'
import { whyNotHere, whyUnusable } from './binaries.js'
import { binaryPlatform, nativeFile } from './paths.js'

export const HEAP_NAME = 'isomatrix-heap.so'
const PROBE = `process.dlopen({ exports: {} }, process.env.${HEAP_VARIABLE})`
const PROBE_TIMEOUT_MS = 60_000

const reasons = new Map<string, string | null>()

export const heapFile = (): string | null => nativeFile(HEAP_NAME)

/** Why the guarded heap cannot run in the Node at this path, or null if it can. It is tried once, in a process. */
export function whyNoGuardedHeap(runtime: string = process.execPath): string | null {
  if (!reasons.has(runtime)) {
    const problem = whyMissing() ?? probe(runtime, heapFile() as string)
    reasons.set(runtime, problem && `The guarded heap cannot run here. ${problem}`)
  }
  return reasons.get(runtime) ?? null
}

function whyMissing(): string | null {
  const problem = whyNotHere() ?? (binaryPlatform().endsWith('-musl') ? 'It needs glibc.' : whyUnusable(HEAP_NAME))
  if (problem !== null || !/[ :]/.test(heapFile() ?? '')) return problem
  return `LD_PRELOAD cannot name a path with a space or a colon, such as ${heapFile()}. Install isomatrix in another folder.`
}

function probe(runtime: string, file: string): string | null {
  const env = { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, LD_PRELOAD: file, [HEAP_VARIABLE]: file }
  const { error, status, signal, stderr } = spawnSync(runtime, ['-e', PROBE], {
    env,
    encoding: 'utf8',
    timeout: PROBE_TIMEOUT_MS,
  })
  // A shortage of processes says nothing about the guard. A trial that goes unguarded says so itself.
  if (error) return null
  if (status !== 0) return `${runtime} ended with ${signal ?? `code ${status}`} under it.`
  const refusal = stderr.split('\n').find((line) => line.includes('"part":"all"'))
  return refusal ? `In ${runtime}, ${JSON.parse(refusal).reason}.` : null
}
