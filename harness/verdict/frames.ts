// Whose code each frame of a stack is, and what the frames say that a thread was doing.
import { basename } from 'node:path'
import { RUNS_JAVASCRIPT } from '../host/runtime/node-symbols.js'
import { isOwnCode } from '../installed/folders.js'
import type { NativeFrame, Stack } from '../model/stack.js'

/** Whether a library is Node, Bun or Deno, or a part of Node that a distribution builds apart. */
export const isRuntimeLibrary = (path: string): boolean =>
  /^(node(js)?[-\d.v]*|bun|deno)(\.exe)?$|^lib(node|uv)\.so[.\d]*$/.test(basename(path))

/** Every addon has these, from node-addon-api, napi-rs or its language, so they do not tell one fault from another. */
export const WRAPPER = /^<?(Napi|Nan|napi|std|core|alloc|__rustc|__gnu_cxx)::|^_*rust_|^__clang_call_terminate/

/** Gives each frame its origin. `loaded` are the binaries that Node loaded as addons. */
export function classed(stack: Stack, loaded: string[]): Stack {
  const nativeFrames = stack.nativeFrames.map((frame): NativeFrame => {
    if (frame.library === null) return frame
    // A sanitizer gives only a file name.
    const [named, ...namesakes] = loaded.filter((file) => file === frame.library || basename(file) === frame.library)
    const library = named !== undefined && namesakes.length === 0 ? named : frame.library
    if (named === undefined && isRuntimeLibrary(library)) return { ...frame, origin: 'runtime' }
    // A library among the installed packages is some addon's helper.
    const isAddon = named !== undefined || library.endsWith('.node') || !isOwnCode(library)
    return { ...frame, library, origin: isAddon ? 'addon' : 'system' }
  })
  return { ...stack, nativeFrames }
}

/** A thread's stay in an addon. */
export interface InAddon {
  binary: string
  /** The addon's innermost frame that is no wrapper. */
  frame: NativeFrame
  /** The frames that the addon had called, innermost first. */
  called: NativeFrame[]
  /** False if it has called back into JavaScript. */
  isActive: boolean
}

export function addonIn(stack: Stack | null | undefined): InAddon | null {
  const frames = stack?.nativeFrames ?? []
  const depth = frames.findIndex(({ origin }) => origin === 'addon')
  const innermost = frames[depth]
  if (innermost === undefined) return null
  const own = frames.filter(({ library }) => library === innermost.library)
  const called = frames.slice(0, depth)
  return {
    binary: innermost.library as string,
    frame: own.find((frame) => !WRAPPER.test(frame.function ?? '')) ?? innermost,
    called,
    isActive: !has(called, RUNS_JAVASCRIPT),
  }
}

export const has = (frames: NativeFrame[], name: RegExp): boolean =>
  frames.some((frame) => name.test(frame.function ?? ''))

export const namesIn = (stack: Stack | null): string[] => stack?.nativeFrames.map((frame) => frame.function ?? '') ?? []

/** Whether the allocator was at work. It is where damage to the heap shows, and not where it was done. */
export const allocates = (frames: NativeFrame[]): boolean => has(frames, /^(__libc_)?(malloc|calloc|realloc)$/)

/** The collector runs in whichever call happens to allocate. */
export const collectsGarbage = (frames: NativeFrame[]): boolean => has(frames, /^v8::internal::Heap::CollectGarbage$/)

/** How an addon gave up: by a C++ exception that nothing caught, by `napi_fatal_error`, or by abort() or an assertion. */
export type Abort = 'exception' | 'fatal-error' | 'abort'

/** Null unless the addon itself chose to end the process. */
export function abortIn(stack: Stack | null): Abort | null {
  const addon = addonIn(stack)
  if (!stack || !addon?.isActive) return null
  if (has(stack.nativeFrames, /^(std::terminate|__cxa_throw)$/)) return 'exception'
  if (has(addon.called, /^napi_fatal_error$/)) return 'fatal-error'
  const isDirect = addon.called.every(({ origin }) => origin === 'system')
  const isDetected = has(addon.called, /(alloc|free|_chk|_chk_fail|^operator (new|delete).*)$/)
  return isDirect && !isDetected && has(addon.called, /^abort$/) ? 'abort' : null
}

/** Such as `addon.node!parse (addon.c:12)`, or `addon.node+0x1a2b` if it has no symbols. */
export function frameText({ library, function: name, offset, source }: NativeFrame): string {
  const place = name === null ? `+0x${offset?.toString(16)}` : `!${name}`
  return `${basename(library ?? '')}${place}${source === null ? '' : ` (${source})`}`
}
