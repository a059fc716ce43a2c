// The guarded heap's library: where it is, and whether a runtime can take it.
import { spawnSync } from 'node:child_process'
import { basename, dirname } from 'node:path'
import { HEAP_VARIABLE } from '../cell/heap.js'
import { whyNotHere, whyUnusable } from './binaries.js'
import type { Addition } from './host.js'
import { binaryPlatform, nativeFile } from './paths.js'

export const HEAP_NAME = 'isomatrix-heap.so'
const ENTRY_NAME = 'isomatrix-heap.entry.so'
const PROBE = `process.dlopen({ exports: {} }, process.env.${HEAP_VARIABLE})`
const PROBE_TIMEOUT_MS = 60_000

const reasons = new Map<string, string | null>()

export const heapFile = (): string | null => nativeFile(HEAP_NAME)
/** The addon that starts it. */
export const heapEntry = (): string => nativeFile(ENTRY_NAME) ?? ''

/** LD_PRELOAD is split at spaces, and the path for libraries is not. */
export function heapPreload(file: string): Addition[] {
  if (!file.includes(' ')) return [{ variable: 'LD_PRELOAD', value: file, separator: ':' }]
  return [
    { variable: 'LD_PRELOAD', value: basename(file), separator: ':' },
    { variable: 'LD_LIBRARY_PATH', value: dirname(file), separator: ':', isLast: true },
  ]
}

/** Why the guarded heap cannot run in the Node at this path, or null if it can. It is tried once, in a process. */
export function whyNoGuardedHeap(runtime: string = process.execPath): string | null {
  if (!reasons.has(runtime)) {
    const problem = whyMissing() ?? probe(runtime, heapFile() as string)
    reasons.set(runtime, problem && `The guarded heap cannot run here. ${problem}`)
  }
  return reasons.get(runtime) ?? null
}

function whyMissing(): string | null {
  const problem =
    whyNotHere() ??
    (binaryPlatform().endsWith('-musl') ? 'It needs glibc.' : (whyUnusable(HEAP_NAME) ?? whyUnusable(ENTRY_NAME)))
  if (problem !== null || !/:|;.* | .*;/.test(heapFile() ?? '')) return problem
  return `The dynamic loader cannot take a path with a colon, or with a space and a semicolon, such as ${heapFile()}. Install isomatrix in another folder.`
}

function probe(runtime: string, file: string): string | null {
  const env: NodeJS.ProcessEnv = { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, [HEAP_VARIABLE]: heapEntry() }
  for (const { variable, value } of heapPreload(file)) env[variable] = [env[variable], value].filter(Boolean).join(':')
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
