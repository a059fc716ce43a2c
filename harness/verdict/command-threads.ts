// What the notes of a command's Node processes add up to.

import type { SignedNote } from '../cell/command/protocol.js'
import type { ReportedError, RuntimeVersions } from '../model/failed-load.js'
import type { TestRunner } from '../model/trial.js'

/** A thread of a command that runs JavaScript. */
export interface CommandThread {
  pid: number
  parent: number
  /** Set on the main thread of a test runner's own command. */
  start?: { runner: TestRunner; folder: string; words: string[] }
  tid: number | null
  /** Node's number for it, which is 0 for a main thread. */
  threadId: number
  /** The test file that it ran last. */
  test: { runner: TestRunner; file: string | null; inContext: boolean } | null
  /** The origins of the calls that each of its test files left running. */
  unawaited?: { runner: TestRunner; file: string; origins: number[] }[]
  state: 'running' | 'exiting' | 'ended'
  /** Whether `terminate()` was called on it. */
  terminated: boolean
  /** Set if Node ended it at its heap limit. */
  outOfHeap?: true
  binaries: string[]
  /** The binary that it last began to load. */
  loading?: string
  /** The same, until that load has ended. */
  unfinished?: string
  loadErrors: { file: string; message: string }[]
  notFound: { request: string; from: string }[]
  /** Its uncaught errors, and those that were reported after a failed load. */
  errors: ReportedError[]
  runtime: RuntimeVersions
}

export function threadsIn(notes: SignedNote[]): CommandThread[] {
  const threads = new Map<string, CommandThread>()
  const testStarters = new Set<number>()
  for (const note of notes) {
    const { pid, threadId } = note
    if (note.type === 'thread') {
      if (note.startsTests) testStarters.add(pid)
      const file = threadId === 0 && testStarters.has(note.parent) ? note.testScript : null
      const test = file === null ? null : { runner: 'node:test' as const, file, inContext: false }
      const thread = { pid, tid: note.tid, threadId, test, terminated: false, binaries: [], loadErrors: [] }
      // A pid can come round again, and what the earlier process loaded still counts.
      const earlier = threads.get(`${pid} ${threadId}`)
      if (earlier) threads.set(`earlier ${threads.size}`, { ...earlier, state: 'ended' })
      threads.set(`${pid} ${threadId}`, {
        ...thread,
        state: 'running',
        notFound: [],
        errors: [],
        runtime: note.runtime,
        parent: note.parent,
      })
      continue
    }
    const thread = threads.get(`${pid} ${'worker' in note ? note.worker : threadId}`)
    if (thread === undefined || note.type === 'own-worker' || 'key' in note) continue
    if (note.type === 'binary' || note.type === 'binary-error') thread.unfinished = undefined
    if (note.type === 'loading') thread.unfinished = note.file ?? undefined
    if (note.type === 'binary') thread.binaries.push(note.file)
    else if (note.type === 'loading') thread.loading = note.file ?? thread.loading
    else if (note.type === 'not-found') thread.notFound.push(note)
    else if (note.type === 'runner') thread.start = note
    else if (note.type === 'error') thread.errors.push(note)
    else if (note.type === 'binary-error') thread.loadErrors.push({ file: note.file, message: note.message })
    else if (note.type === 'test') thread.test = { runner: note.runner, file: note.file, inContext: note.inContext }
    else if (note.type === 'unawaited') addUnawaited(thread, note.origins)
    else if (note.type === 'terminating') thread.terminated = true
    else if (note.type === 'out-of-heap') thread.outOfHeap = true
    else if (thread.state !== 'ended') thread.state = note.type
  }
  return [...threads.values()]
}

function addUnawaited(thread: CommandThread, origins: number[]): void {
  const { runner, file } = thread.test ?? {}
  if (runner && file) thread.unawaited = [...(thread.unawaited ?? []), { runner, file, origins }]
}
