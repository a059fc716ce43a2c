// What is known of a crash besides its stack.

/** The async calls of one addon that were made from one place. */
export interface AsyncCall {
  /** The recorder's number for that place. */
  origin: number
  /** Work for Node's thread pool, or a promise that the addon is to settle. One call may be both. */
  kind: 'work' | 'promise'
  binary: string
  /** The stack that made them, innermost first. Empty if calls came too fast for it to be taken. */
  jsFrames: string[]
  /** How many had begun and not finished. */
  inFlight: number
  /** The ids of the threads that were running one. */
  runningOn: number[]
}

/** The async call that a thread was working on. */
export type AsyncWork = Pick<AsyncCall, 'binary' | 'jsFrames'>

/** What code printed as it gave up. */
export interface AbortMessage {
  /** A `runtime-check` is an assertion of Node's or V8's, and a `fatal-error` a misuse of their API that they refused. */
  kind: 'panic' | 'exception' | 'assertion' | 'fatal-error' | 'runtime-check'
  text: string
  /** The `file:line` that it names, with the file's path as the compiler had it. */
  source: string | null
}

/** An instruction that the processor refused. */
export interface RefusedInstruction {
  name: string
  /** What a processor must have to run it. */
  features: string[]
  /** Whether it is meant to stop a program, on any processor. */
  isTrap: boolean
}
