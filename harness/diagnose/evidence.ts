// What the rules of causes see, and ways to read it.
import { basename } from 'node:path'
import { inspectBinary } from '../host/elf.js'
import { cleanupStepIn } from '../host/runtime/node-symbols.js'
import type { ModeName } from '../model/modes.js'
import type { NativeFrame, Stack, TrialResult, WorkerResult } from '../model/trial.js'

/** The parts of a trial that a cause is read from. */
export type Symptoms = Pick<
  TrialResult,
  | 'trial'
  | 'outcome'
  | 'signal'
  | 'phase'
  | 'message'
  | 'faults'
  | 'workers'
  | 'main'
  | 'stacks'
  | 'stderr'
  | 'scene'
  | 'testFile'
  | 'sweep'
>

/** The one thing that a contrast run does differently. */
export type Change =
  | 'one-at-a-time'
  | 'collections'
  | 'one-worker'
  | 'uninterrupted'
  | 'one-evaluation'
  | 'one-realm'
  | 'main-loads-first'
  | 'processes'

export interface Contrast {
  trials: number
  /** The first fault, if the change did not help. */
  fault: Symptoms | null
  /** Whether there were enough trials to tell a change that ends the fault from luck. */
  conclusive: boolean
}

export interface Binary {
  file: string
  /** Null if the file's format cannot be read. */
  nodelete: boolean | null
  exported: string[]
  imported: string[]
}

export interface Evidence {
  mode: ModeName
  trial: Symptoms
  /** The binaries under suspicion. */
  binaries: Binary[]
  /** Set if no contrast can be run, as in `run` and `exec`. A rule that needs one may then give a suspicion. */
  alone?: boolean
  /**
   * Repeats the trial with one change, or gives undefined if that can tell nothing. It takes time, so a rule should
   * check everything else first.
   */
  contrast: (change: Change) => Promise<Contrast | undefined>
}

export function isFault({ outcome }: Pick<Symptoms, 'outcome'>): boolean {
  return outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'harness-error'
}

export function isHang({ outcome }: Pick<Symptoms, 'outcome'>): boolean {
  return outcome === 'deadlocked' || outcome === 'timed-out' || outcome === 'lingered'
}

/** Whether it ended in one of the two ways that corrupt memory shows. */
export function looksCorrupt({ outcome, stderr }: Symptoms): boolean {
  return outcome === 'wrong-result' || (outcome === 'crashed' && escapedError(stderr) === null)
}

export function isEnding({ phase }: Symptoms): boolean {
  return phase === 'teardown' || phase === 'exit'
}

export function threadsOf({ main, workers }: Symptoms): WorkerResult[] {
  return main === null ? workers : [main, ...workers]
}

export function loadedBinaries(trial: Symptoms): string[] {
  return [...new Set(threadsOf(trial).flatMap((thread) => thread.binaries))]
}

export function describeBinaries(files: string[]): Promise<Binary[]> {
  const unreadable = { nodelete: null, exported: [], imported: [] }
  return Promise.all(files.map(async (file) => ({ file, ...((await inspectBinary(file)) ?? unreadable) })))
}

/** All that the trial said: its faults' messages, then its stderr. */
export function textOf({ faults, stderr }: Symptoms): string {
  return [...faults.flatMap(({ message, detail }) => [message, detail ?? '']), stderr].join('\n')
}

export function crashedStack({ stacks }: Symptoms): Stack | undefined {
  return stacks.find(({ state }) => state === 'crashed')
}

export function framesOf(stack: Stack | undefined): NativeFrame[] {
  return stack?.nativeFrames ?? []
}

/** Whether a frame is in one of the binaries. It compares file names, since a binary may be loaded through a link. */
export function liesIn({ library }: NativeFrame, binaries: Binary[]): boolean {
  return library !== null && binaries.some(({ file }) => basename(file) === basename(library))
}

/** Names the innermost frame of a stack that lies in one of the binaries. */
export function frameIn(stack: Stack | undefined, binaries: Binary[]): string | undefined {
  const frame = framesOf(stack).find((each) => liesIn(each, binaries))
  if (frame === undefined) return undefined
  const place = frame.function === null ? `+0x${frame.offset?.toString(16)}` : `!${frame.function}`
  return `${basename(frame.library ?? '')}${place}${frame.source === null ? '' : ` (${frame.source})`}`
}

const ESCAPES: [RegExp, string][] = [
  [/^(std::terminate|__cxa_throw)$/, 'a C++ exception that nothing caught'],
  [/^napi_fatal_error$/, 'a call of napi_fatal_error'],
]

/** An error that nothing handled, told by the crash's stack. Under `exec`, what a command prints is not seen. */
export function escapeOnStack(trial: Symptoms): string | null {
  const names = framesOf(crashedStack(trial)).map((frame) => frame.function ?? '')
  return ESCAPES.find(([pattern]) => names.some((name) => pattern.test(name)))?.[1] ?? ownAbort(trial)
}

/** A Rust panic has no names in a stripped binary. It is only guessed at when its message cannot have been seen. */
function ownAbort(trial: Symptoms): string | null {
  const frames = framesOf(crashedStack(trial))
  const abort = frames.findIndex((frame) => frame.function === 'abort')
  const isOwn = abort >= 0 && frames[abort + 1]?.library?.endsWith('.node') && cleanupStepIn(frames) === null
  return isOwn && trial.scene && trial.stderr === '' ? 'a call of abort(), with which a Rust panic ends' : null
}

const ESCAPED_ERROR =
  /terminate called [^\n]*|terminating (?:with|due to) uncaught exception[^\n]*|FATAL ERROR: [^\n]*\bnapi_\w+|panicked at(?:[^\n]*\n){0,3}?[^\n]*\b(?:PendingException|CannotRunJs)\b[^\n]*/

/** The line with which C++, Node-API or Rust gave up on an error that nothing handled. */
export function escapedError(stderr: string): string | null {
  const line = ESCAPED_ERROR.exec(stderr)?.[0].replace(/\s+/g, ' ')
  // Threads that abort together may share a line, so keep only the first one's message.
  return line?.replace(/(?<=.)(?:terminate called|FATAL ERROR).*/, '').trim() ?? null
}
