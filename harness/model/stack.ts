// A thread's stack, and what else is known of that thread.

export interface FaultAddress {
  /** Hexadecimal, with `0x`. */
  address: string
  /** The library that the address is or was in. */
  library: string | null
  unloaded: boolean
  stackOverflow: boolean
}

/** One frame of a native stack, in parts. What is not known is null. */
export interface NativeFrame {
  /** The library's path. A sanitizer's report may give only its file name. */
  library: string | null
  /** Whose code it is. An addon's includes the libraries that come with it. Absent for code in no library. */
  origin?: 'addon' | 'runtime' | 'system'
  function: string | null
  /** Bytes from the start of the library. */
  offset: number | null
  /** Such as `addon.c:12`, if the library has debug information. */
  source: string | null
  /** In Rust, the crate that the code comes from if it is not the addon's own, such as `napi 2.16.0`. */
  dependency?: string
  /** Whether the library had been unloaded by then. */
  unloaded: boolean
}

/** Something that keeps an event loop running. Those that are alike are counted together. */
export interface Holder {
  /** A `native-handle` is a libuv handle of an addon's, and a `node-handle` one of Node's own, such as a timer. */
  kind: 'thread-safe-function' | 'native-handle' | 'worker' | 'node-handle'
  /** What it is, in words. */
  name: string
  /** Set on the `node-handle` of a message port. Only another thread of the process can wake it. */
  isMessagePort?: true
  /** What a `node-handle` is for. `input` is the command's own, and `child` a process or a pipe to one. */
  role?: 'timer' | 'server' | 'connection' | 'udp' | 'watcher' | 'input' | 'child'
  /** Such as `on port 3000`. */
  address?: string
  /** Set on a timer that repeats, or that is not due for a long time. */
  isLasting?: true
  /** Each `file:line:column` that led to its making, innermost first. */
  callers?: string[]
  count: number
  /** The binary or script that made it, if that is known. */
  file: string | null
  /** Its callback in that binary, or the line of that script. */
  place: string | null
}

/** What a living thread is doing. `events` is an idle event loop, and `device` a read from one such as a terminal. */
export type Activity = 'running' | 'stopped' | 'lock' | 'events' | 'signal' | 'device' | 'other'

export interface Stack {
  pid: number
  /** Such as `worker 2`, `main` or the thread's own name. */
  thread: string
  /** Set for a thread that runs JavaScript: the number of its worker, or null for a main thread. */
  worker?: number | null
  /** Set if it is from an instrument's report: that report's number, and whether it shows where memory was freed. */
  report?: { number: number; freed?: true }
  /** Innermost first: `library!symbol+0x1f`, or `library+0x1a2b` if stripped, then ` (file:line)` if known. */
  frames: string[]
  /** The same frames in parts, for programs. */
  nativeFrames: NativeFrame[]
  /** What the thread was doing: `crashed`, `running`, `waiting on a lock` and so on. */
  state: string
  /** The same for programs, if the thread was alive. */
  activity?: Activity
  jsFrames: string[]
  fault: FaultAddress | null
  /** Set if the thread only happened to get a signal that was sent to its process. Its stack then explains nothing. */
  isBystander?: true
  /** The async call that the thread was working on. */
  work?: AsyncWork
  /** For a crashed thread: what was printed as it gave up, and the instruction that the processor refused. */
  message?: AbortMessage
  instruction?: RefusedInstruction
  /** For a thread that was idle in its event loop: what kept it from ending. */
  holders?: Holder[]
  /** For such a thread: how many requests it awaited, if any. Most are work for Node's pool. */
  requests?: number
  /** Set if the thread is known not to have run for a while. */
  isStill?: true
}

export interface FileLine {
  file: string
  line: number
}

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
