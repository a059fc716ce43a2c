import { basename } from 'node:path'
import type { ModeName } from '../../model/modes.js'
import type { Stack, TrialResult, WorkerResult } from '../../model/trial.js'

/** The parts of a trial that a cause is read from. */
export type Symptoms = Pick<
  TrialResult,
  'outcome' | 'signal' | 'phase' | 'message' | 'faults' | 'workers' | 'main' | 'stacks' | 'stderr'
>

/** The one thing that a contrast run does differently. */
export type Change = 'one-worker' | 'uninterrupted' | 'one-evaluation' | 'main-loads-first' | 'processes'

export interface Contrast {
  trials: number
  /** The first fault, if the change did not help. */
  fault: Symptoms | null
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
  /** What the serial runs loaded. */
  binaries: Binary[]
  /** Runs a contrast, or recalls it. A rule asks last, since a run takes time. Nothing if it cannot tell. */
  contrast: (change: Change) => Promise<Contrast | undefined>
}

export function isFault({ outcome }: Pick<Symptoms, 'outcome'>): boolean {
  return outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'harness-error'
}

export function isHang({ outcome }: Pick<Symptoms, 'outcome'>): boolean {
  return outcome === 'deadlocked' || outcome === 'timed-out' || outcome === 'lingered'
}

export function threadsOf({ main, workers }: Symptoms): WorkerResult[] {
  return main === null ? workers : [main, ...workers]
}

/** All that the trial said: its faults' messages, then its stderr. */
export function textOf({ faults, stderr }: Symptoms): string {
  return [...faults.flatMap(({ message, detail }) => [message, detail ?? '']), stderr].join('\n')
}

export function crashedStack({ stacks }: Symptoms): Stack | undefined {
  return stacks.find(({ state }) => state === 'crashed')
}

/** The innermost frame of a stack that lies in one of the binaries, without its offset if it has a name. */
export function frameIn(stack: Stack | undefined, binaries: Binary[]): string | undefined {
  const names = binaries.map(({ file }) => basename(file))
  const frame = stack?.frames.find((text) => names.includes(basename(text.split(/!|\+0x/)[0] ?? '')))
  return frame?.includes('!') ? frame.replace(/\+0x[\da-f]+/, '') : frame
}

const ESCAPED_ERROR =
  /terminate called [^\n]*|terminating (?:with|due to) uncaught exception[^\n]*|FATAL ERROR: [^\n]*\bnapi_\w+|panicked at[^\n]*\n?[^\n]*(?:PendingException|CannotRunJs)/

/** The line with which C++, Node-API or Rust gave up on an error that nothing handled. */
export function escapedError(stderr: string): string | null {
  const line = ESCAPED_ERROR.exec(stderr)?.[0].replace(/\s+/g, ' ')
  // Threads that abort together write over one another.
  return line?.replace(/(?<=.)(?:terminate called|FATAL ERROR).*/, '').trim() ?? null
}
