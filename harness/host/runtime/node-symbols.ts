// Recognises the functions of Node, V8, libuv and the C++ and Rust libraries in a native stack.
import type { Place } from '../host.js'

const FAILED_ALLOCATION =
  /^(node|v8)::.*(OOM|OutOfMemory|SetPermissions)|^operator new|^std::__throw_bad_alloc|^(alloc::alloc::)?handle_alloc_error/
const FATAL_ALLOCATION = /^v8::.*FatalProcessOutOfMemory/
const FAILED_THREAD = /^std::thread::_M_start_thread|^node::WorkerThreadsTaskRunner::WorkerThreadsTaskRunner/
const NEW_ISOLATE = /^v8::(internal::)?Isolate::(Init|Allocate|New)/
const OWN_FUNCTION = /^(node|v8)::/
const HEAP_HANDLER = /OOMErrorHandler|FatalProcessOutOfMemory/

const nameOf = (frame: Place): string => frame.function?.[0] ?? ''

/** What a native stack shows that the process was attempting when it gave up. */
interface StackSigns {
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

export function signsIn(frames: Place[]): StackSigns {
  const has = (pattern: RegExp): boolean => frames.some((frame) => pattern.test(nameOf(frame)))
  const startingPool = isPoolStart(frames)
  return {
    startingThread: startingPool || has(FAILED_THREAD),
    startingPool,
    startingEngine: has(NEW_ISOLATE),
    allocationFailed: has(FAILED_ALLOCATION) || isBadAllocInNode(frames),
    reportingNoMemory: has(FATAL_ALLOCATION),
    heapExhausted: has(OWN_FUNCTION) && has(HEAP_HANDLER),
  }
}

/**
 * Whether Node itself called an `operator new` that threw. In a stripped libstdc++ the part of it that throws has no
 * name, and every other function that throws has one.
 */
function isBadAllocInNode(frames: Place[]): boolean {
  const at = frames.findIndex((frame) => nameOf(frame) === '__cxa_throw')
  const [thrower, caller] = [frames[at + 1], frames[at + 2]]
  if (at < 0 || !thrower?.library?.includes('/libstdc++') || thrower.function) return false
  return isNodeLibrary(caller?.library ?? '')
}

/** libuv starts its thread pool at first use, under `uv_once`, and calls abort itself if it cannot. */
function isPoolStart(frames: Place[]): boolean {
  const abort = frames.findIndex((frame) => nameOf(frame) === 'abort')
  const once = frames.findIndex((frame) => nameOf(frame) === 'uv_once')
  const caller = frames[abort + 1]
  if (abort < 0 || once <= abort || !caller) return false
  // A distribution's libuv is a library of its own, without the names of its inner functions.
  const isLibuv = (frame: Place | undefined): boolean =>
    frame !== undefined &&
    (/^(init_once|init_threads|uv__work_submit)\b/.test(nameOf(frame)) || /\/libuv\.so/.test(frame.library ?? ''))
  return isLibuv(caller) && isLibuv(frames[once + 1])
}

/** The file names of the runtimes, and of the system libraries that all their processes have. */
export const RUNTIME_LIBRARY = /^(node|libnode|(bun|deno)(\.exe)?$|libc[.-]|libpthread|libstdc\+\+|ld-(linux|musl|2\.))/
/** The functions through which V8 gets from JavaScript to native code. */
export const V8_CALL =
  /^(Builtins_|v8::internal::(Builtin_|Execution::|FunctionCallbackArguments|\(anonymous namespace\)::(HandleApiCall|Invoke))|v8impl::.*CallbackWrapper)/
/** The functions that work on a JavaScript value which an addon hands them. */
export const HANDLE_FRAME = /\bnapi_\w+|\bv8::|\bBuiltins_/
/** What a binary imports if it keeps JavaScript values between calls. */
export const KEEPS_HANDLES = /^napi_create_reference$|GlobalizeReference|Eternalize/
/** What a binary imports if it has code that runs when a thread ends. */
export const REGISTERS_CLEANUP =
  /^napi_(add_(env|async)_cleanup_hook|set_instance_data|wrap|add_finalizer|create_external)$|^node::(AddEnvironmentCleanupHook|AtExit)/
/** What V8 prints when a thread enters another thread's engine. */
export const WRONG_ISOLATE = /Entering the V8 API without proper locking/
/** What Node prints when a JavaScript heap is full, on the main thread or in a worker. */
export const HEAP_FULL = /heap out of memory|ERR_WORKER_OUT_OF_MEMORY/

export type CleanupStep = 'finalizer' | 'cleanup hook'
type Named = { function: string | null }

/** What Node was running as it ended a thread. Null for other work, such as the callbacks that it still delivers then. */
export function cleanupStepIn(frames: Named[]): CleanupStep | null {
  const names = frames.map((frame) => frame.function ?? '')
  const cleanup = names.findIndex((name) => /^node::(Environment::RunCleanup|FreeEnvironment|RunAtExit)\b/.test(name))
  if (cleanup === -1) return null
  const inner = names.slice(0, cleanup)
  if (inner.some((name) => /^(\w*napi_env__|v8impl)::.*(Finalize|DeleteMe)/.test(name))) return 'finalizer'
  return inner.some((name) => /^uv_run\b|^node::Environment::CleanupHandles/.test(name)) ? null : 'cleanup hook'
}

/** Whether a stack is that of a thread which runs JavaScript: a main thread or a worker. */
export function isEventLoopThread(frames: Named[]): boolean {
  return frames.some((frame) => /^node::(Start|SpinEventLoop\w*|worker::Worker::Run)\b/.test(frame.function ?? ''))
}

/** Whether a stack is that of a thread of Node's pool. A distribution's libuv does not name its inner functions. */
export function isPoolThread(
  frames: { library?: string | null; function?: string | null | [string, number] }[],
): boolean {
  const names = frames.map(({ function: name }) => (Array.isArray(name) ? name[0] : name) ?? '')
  if (names.some((name) => name.startsWith('node::ThreadPoolWork::ScheduleWork()::{lambda(uv_work_s*)#'))) return true
  const entry = frames.findLastIndex(({ library }) => isNodeLibrary(library ?? ''))
  return names[entry] === 'worker' || (names[entry] === '' && /\/libuv\.so/.test(frames[entry]?.library ?? ''))
}

export const isNodeLibrary = (path: string): boolean => /\/(node(js)?[-\d.v]*|lib(node|uv)\.so[.\d]*)$/.test(path)

/** Whether a frame, or any other place in code, lies in an addon. */
export const isInAddon = ({ library }: { library?: string | null }): boolean => library?.endsWith('.node') === true

/** What one of Node's async handles belongs to, by the name of its callback. */
export function ownerOfCallback(name: string): 'thread-safe function' | 'worker' | 'message port' | null {
  if (/^v8impl::.*ThreadSafeFunction::/.test(name)) return 'thread-safe function'
  if (name.startsWith('node::worker::MessagePort::')) return 'message port'
  return name.startsWith('node::Environment::InitializeLibuv') ? 'worker' : null
}

export const RUNS_JAVASCRIPT = /^Builtins_(JSEntry|InterpreterEntry)/

/** The functions that ran since JavaScript last called native code, innermost first. */
function sinceJavaScript(names: string[]): string[] {
  const entry = names.findIndex((name) => RUNS_JAVASCRIPT.test(name))
  return entry === -1 ? names : names.slice(0, entry)
}

export const isLoadingAddon = (names: string[]): boolean => sinceJavaScript(names).includes('node::binding::DLOpen')

/** `node::Abort` also serves Node's failed assertions, but then it is not called straight from JavaScript. */
export function isRaisedByJavaScript(all: string[]): boolean {
  const names = sinceJavaScript(all)
  const abort = names.lastIndexOf('node::Abort')
  const isCalledByV8 = abort >= 0 && /^v8::internal::|^Builtins_/.test(names[abort + 1] ?? '')
  return isCalledByV8 || names.some((name) => /^(uv_kill|node::Kill|node::ProcessAbort)\b/.test(name))
}
