// Where a fault struck, whose code it was, and what to do about it.

export type TestRunner = 'vitest' | 'jest' | 'mocha' | 'node:test'

/** The process of a command that a fault struck, as it was at that moment. */
export interface Scene {
  /** The folder that the command ran in. */
  folder: string
  /** Null if the process said nothing of itself, as one that is not Node does not. */
  binaries: string[] | null
  /** The runner whose test it was, whether that ran in a worker thread, and whether in a `vm` context. */
  test: { runner: TestRunner; inThread: boolean; inContext: boolean; finished: boolean } | null
  /** Whether the process had started worker threads. */
  hasWorkers: boolean
  /** Whether a worker that had to do with the fault was told to stop. */
  interrupted: boolean
  /** The binary that Node was loading when the fault struck. */
  loading?: string
}

export interface Culprit {
  /** The name that users depend on. For a binary in no package, its file name. */
  package: string
  version: string | null
  binary: string
  /** The project, then each package through which it depends on this one. Empty if it does not, or is the package. */
  via: string[]
}

export interface Blame {
  /** What points at the culprit, or why there is none. */
  reason: string
  /** The packages that the evidence leaves possible, if it does not single one out. */
  suspects: Culprit[]
}

export interface Advice {
  /** A change to the test runner's config: a sentence, and the lines to paste. */
  now: { text: string; lines: string[] } | null
  /** The words of the command to run next. */
  next: string[] | null
}
