import type { ModeTraits } from '../../model/modes.js'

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

  /** Whether a process's stderr says that its JavaScript heap was full. */
  printedHeapExhaustion(stderr: string): boolean
  /** The limit on the JavaScript heap, as a report names it, and a sentence on what to do at that limit. */
  heapLimit: { name: string; advice: string }
}
