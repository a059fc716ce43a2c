// All that the supervising side knows about one kind of JavaScript runtime.
import type { ErrorFacts } from '../../cell/protocol.js'
import type { ModeTraits } from '../../model/modes.js'
import type { Place } from '../host.js'

/** What a native stack shows that the process was attempting when it gave up. */
export interface StackSigns {
  /** It was starting a thread. */
  startingThread: boolean
  /** It was starting the runtime's own thread pool, and aborted for want of a thread. */
  startingPool: boolean
  /** It was making a new JavaScript engine, which reserves so much at once that it can be refused far from a limit. */
  startingEngine: boolean
  /** An allocation had failed. */
  allocationFailed: boolean
  /** It was in the runtime's handler for an allocation that it cannot do without. */
  reportingNoMemory: boolean
  /** It was ending because the JavaScript heap was full. */
  heapExhausted: boolean
}

export interface RuntimeAdapter {
  /** The first word of a runtime's label, such as `node`. */
  name: string
  /** The arguments that make the program print its version. */
  versionArguments: string[]
  /** The version in what it printed, or null if it is not this kind of runtime. */
  versionIn(output: string): string | null
  /** The arguments that make it print the path of its binary, if it may be installed behind a launcher. */
  printOwnPath?: string[]
  /** The flags for a cell's main process. `forks` is whether the cell will call fork(2). */
  flags(cell: { forks: boolean }): string[]
  /** The arguments that go before the path of a plain script. */
  scriptFlags: string[]
  /** Added to the environment of whatever isomatrix runs on it. */
  env: Record<string, string>
  /** Its name in a sentence, such as `Node`. */
  title: string
  /** Why it cannot do a mode, or null if it can. */
  whyNotMode(mode: ModeTraits): string | null
  /**
   * Whether it is Node, on which alone these have been shown to be sound: deadlock detection, the instruments, the
   * preload for commands, and the modes as stand-ins for test runners.
   */
  isNode: boolean

  /** Writes a value for a cell to read. */
  serialize(value: unknown): Buffer
  /** Reads a value that a cell wrote. */
  deserialize(bytes: Buffer): unknown

  /** The frames in the JavaScript stack that the runtime printed for the warden. */
  jsFramesIn(dump: string): string[]
  signsIn(frames: Place[]): StackSigns
  /** Whether a process's stderr says that its JavaScript heap was full. */
  printedHeapExhaustion(stderr: string): boolean
  /** Whether a worker thread ended with this error because its heap was full. */
  isHeapError(error: ErrorFacts): boolean
  /** Whether this error means that the machine refused a new process or thread. */
  isRefusedStart(error: ErrorFacts): boolean
  /** Whether this error comes from writing to a parent process that is gone. */
  isBrokenChannel(error: ErrorFacts): boolean
  /** The limit on the JavaScript heap, as a report names it, and a sentence on what to do at that limit. */
  heapLimit: { name: string; advice: string }
}
