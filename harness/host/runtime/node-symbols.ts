// Recognises the functions of Node, V8, libuv and the C++ and Rust libraries in a native stack.
import type { Place } from '../host.js'
import type { StackSigns } from './adapter.js'

const FAILED_ALLOCATION =
  /^(node|v8)::.*(OOM|OutOfMemory|SetPermissions)|^operator new|^std::__throw_bad_alloc|^(alloc::alloc::)?handle_alloc_error/
const FATAL_ALLOCATION = /^v8::.*FatalProcessOutOfMemory/
const FAILED_THREAD = /^std::thread::_M_start_thread|^node::WorkerThreadsTaskRunner::WorkerThreadsTaskRunner/
const NEW_ISOLATE = /^v8::(internal::)?Isolate::(Init|Allocate|New)/
const OWN_FUNCTION = /^(node|v8)::/
const HEAP_HANDLER = /OOMErrorHandler|FatalProcessOutOfMemory/

const nameOf = (frame: Place): string => frame.function?.[0] ?? ''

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
  return /\/(node|nodejs|libnode\.so[.\d]*)$/.test(caller?.library ?? '')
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
