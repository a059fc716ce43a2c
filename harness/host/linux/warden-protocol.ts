// Generated from native/crates/warden/src/protocol.rs, which says how. Do not edit.
// biome-ignore-all format: generated

/**
 * One line of the warden's input.
 */
export type Request = { "op": "start" } & Start | { "op": "list" } | { "op": "snapshot" } & Snapshot | { "op": "terminate" } | { "op": "kill" } | { "op": "deliver", signal: number | null, } | { "op": "release" };

export type Start = { argv: Array<string>,
/**
 * The file to run, if it is not the first of `argv`.
 */
program?: string,
/**
 * Gives the cell the runner's terminal and streams, as `attached.rs` sets out.
 */
attached?: boolean,
/**
 * What an attached cell is to inherit, as it would from the runner's own parent.
 */
inherited?: Inherited,
/**
 * The whole environment, as `NAME=value`.
 */
env: Array<string>, cwd: string, overlay?: Overlay,
/**
 * A folder to remove if the runner goes away before the cell has ended.
 */
folder: string | null, coreDumps: boolean,
/**
 * Turns address randomisation off.
 */
fixedAddresses: boolean,
/**
 * How much of each output stream to keep from its start, and how much from its end.
 */
keepBytes: number, trace: boolean, additions?: Array<Addition>,
/**
 * Asks for `addons` and `quit` events.
 */
listsAddons?: boolean,
/**
 * Asks for the JavaScript stacks of crashes. It is the start of the paths to which threads may write them.
 */
crashScratch?: string, };

/**
 * A part of the environment that every Node of the cell is to have, as `variable.rs` sets out.
 */
export type Addition = { variable: string, value: string,
/**
 * Set if the variable is a list, of which `value` is to be the start. Any other is only set where it is missing.
 */
separator?: string,
/**
 * Makes `value` the end of the list instead.
 */
isLast?: boolean, };

/**
 * Folders that the cell sees as they are, while what it writes to them goes to `scratch`.
 */
export type Overlay = { folders: Array<string>, scratch: string,
/**
 * Folders within those, in which writes are real.
 */
shared: Array<string>, };

/**
 * The state that Node changes as it starts.
 */
export type Inherited = {
/**
 * Those above 2, in rising order.
 */
descriptors: Array<number>, ignoredSignals: Array<number>,
/**
 * The soft limit.
 */
openFiles: number | null, };

export type Snapshot = {
/**
 * The threads that run JavaScript, in the order in which to ask for their stacks.
 */
jsThreads: Array<number>,
/**
 * The start of the paths to which those threads may write their stacks.
 */
scratch: string, };

/**
 * One line of the warden's output.
 */
export type Event = { "event": "started", pid: number, traced: boolean, fixedAddresses: boolean, } | { "event": "refused", message: string, } | { "event": "crash" } & Crash | { "event": "exit", pid: number, exitCode: number | null, signal: number | null, peakBytes: number, } | { "event": "held", pid: number, } | { "event": "addons", pid: number, program: string, script: string | null, files: Array<string>, } | { "event": "quit", pid: number, thread: ThreadStack | null, } | { "event": "untraced", pid: number, name: string, reason: Conflict, } | { "event": "processes", pids: Array<number>, } | { "event": "stacks", threads: Array<ThreadStack>, } | { "event": "done", stdout: KeptOutput, stderr: KeptOutput, };

/**
 * Why a program cannot work while it is traced.
 */
export type Conflict = "tracer" | "leak-checker" | "setuid";

/**
 * A thread that died of a fault, or whose handler for that fault exited.
 */
export type Crash = { signal: number,
/**
 * The address that could not be used, if the kernel gave one.
 */
address: Place | null, stackOverflow: boolean,
/**
 * Whether it came from kill(2), which gives it to any thread of the process.
 */
wasSent: boolean,
/**
 * The end of what native code had written to stderr, as far as the process's memory shows it.
 */
printed: string | null,
/**
 * What the processor refused, if that was the fault.
 */
instruction: Instruction | null,
/**
 * The addons that the process had mapped.
 */
addons: Array<string>, pid: number, tid: number, name: string, frames: Array<Place>,
/**
 * The JavaScript stack: the watcher's `JsFrame`s as JSON if it is loaded, and otherwise as Node prints it.
 */
js: string | null, resources: Resources, };

export type Instruction = { name: string,
/**
 * What a processor must have to run it.
 */
features: Array<string>,
/**
 * Whether it is meant to stop a program, on any processor.
 */
isTrap: boolean, };

export type ThreadStack = { pid: number, tid: number, name: string, frames: Array<Place>,
/**
 * The JavaScript stack: the watcher's `JsFrame`s as JSON if it is loaded, and otherwise as Node prints it.
 */
js: string | null, resources: Resources, };

/**
 * What is at an address.
 */
export type Place = {
/**
 * In hexadecimal, since a JavaScript number cannot hold every address.
 */
address: string,
/**
 * Whether it is mapped as code.
 */
code: boolean, library?: string, offset?: number,
/**
 * The function's name, and the offset within it.
 */
function?: [string, number],
/**
 * The address to look up in the library's line table, if it has one.
 */
lineAddress?: number, };

/**
 * How close a process was to the machine's limits.
 */
export type Resources = { addressSpace: MemoryUse, data: MemoryUse,
/**
 * Whether the machine refused a new thread at that moment.
 */
threadsRefused: boolean, };

/**
 * In bytes.
 */
export type MemoryUse = { used: number, limit: number | null, };

/**
 * The two ends of an output stream, and the number of bytes cut from between them.
 */
export type KeptOutput = { head: string, cut: number, tail: string, };

/**
 * What `isomatrix-warden inspect` prints.
 */
export type BinaryFacts = {
/**
 * Linked with `-z nodelete`, so never unloaded.
 */
nodelete: boolean,
/**
 * Dynamic symbols, demangled.
 */
exported: Array<string>, imported: Array<string>,
/**
 * For each offset asked about, the function there and the offset within it.
 */
functions: Array<[string, number] | null>, };

/**
 * `isomatrix-warden lines` prints one of these, or null, for each address.
 */
export type SourceLine = { file: string, line: number,
/**
 * The files and lines into which that code was inlined, innermost first.
 */
callers: Array<[string, number]>, };
