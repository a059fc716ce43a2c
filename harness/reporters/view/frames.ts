import { basename } from 'node:path'
import { RUNTIME_LIBRARY, V8_CALL } from '../../host/runtime/node-symbols.js'
import { counted } from '../../model/quantities.js'
import type { Stack } from '../../model/stack.js'
import { installedIn, tellsPackage } from './names.js'

/** A native frame as a report prints it, with the parts that a report decides by. A part that is not known is empty. */
interface Frame {
  text: string
  /** The library's file name. */
  library: string
  function: string
  /** Whether it is the code of an addon, or of a library that Node does not need itself. */
  isForeign: boolean
}

/** Every panic and abort of a Rust addon ends in these functions. */
const RUST_RUNTIME = /^<?(std|core|alloc|__rustc)::|^_*rust_/
const SYSTEM_LIBRARY = /^(libc\.|libpthread|libstdc\+\+|libc\+\+|libgcc_s|ld-musl)/
const NODE_ABORT = /^(node::(Abort|OnFatalError|DumpBacktrace)|v8::base::OS::Abort)$/
/** How many of the runtime's frames are shown under an addon's, to say what called it. */
const CALLERS = 3

/** Innermost first. */
export function framesOf({ frames, nativeFrames }: Stack): Frame[] {
  return frames.map((text, index) => {
    const { library: path, origin, function: name } = nativeFrames[index] ?? {}
    const [library, owner] = [basename(path ?? ''), origin === 'runtime' ? null : installedIn(path ?? '')]
    const shown = owner === null || tellsPackage(library, owner) ? text : `${text} [${owner}]`
    const isForeign = origin === 'addon' || (origin === 'system' && !RUNTIME_LIBRARY.test(library))
    return { text: shown, library, function: name ?? '', isForeign }
  })
}

/** A stack in brief: from the frame that crashed or chose to abort, to the first callers of the outermost addon. */
export function framesThatMatter(frames: Frame[]): string[] {
  const start = abortDepth(frames)
  const outermost = frames.findLastIndex(({ isForeign }) => isForeign)
  const lines = folded(frames.slice(start))
  const end = outermost < start ? lines.length : folded(frames.slice(start, outermost + 1)).length + CALLERS
  const cut = lines.length > end + 1
  return [
    ...(start > 0 ? [`… ${counted(start, 'frame')} of the abort`] : []),
    ...(cut ? [...lines.slice(0, end), '… more frames in the runtime'] : lines),
  ]
}

/** How many innermost frames only carry out an abort. The outermost of them is kept, since it names the kind. */
function abortDepth(frames: Frame[]): number {
  const isMachinery = (frame: Frame) =>
    SYSTEM_LIBRARY.test(frame.library) || NODE_ABORT.test(frame.function) || RUST_RUNTIME.test(frame.function)
  const depth = frames.findIndex((frame) => !isMachinery(frame))
  const aborts = frames.slice(0, Math.max(0, depth)).some((frame) => frame.function === 'abort')
  return aborts && depth > 2 ? depth - 1 : 0
}

/** Shortens a recursion, or a run of V8's frames, to one line. The innermost frame is always named. */
function folded(frames: Frame[]): string[] {
  const isV8 = (frame?: Frame) => V8_CALL.test(frame?.function ?? '') || frame?.text.endsWith('(generated code)')
  const runs: string[][] = []
  for (const [index, frame] of frames.entries()) {
    const last = frames[index - 1]
    const text = withoutTemplates(frame)
    if (frame.text === last?.text || (runs.length > 1 && isV8(frame) && isV8(last))) runs.at(-1)?.push(text)
    else runs.push([text])
  }
  return runs.map(([first = '', ...rest]) => {
    if (rest.length === 0) return first
    return rest.every((text) => text === first)
      ? `${first} (${rest.length + 1} times)`
      : `… ${rest.length + 1} frames in V8`
  })
}

/** The arguments of a C++ template can fill several lines. */
function withoutTemplates({ text }: Frame): string {
  return text.length > 120 ? text.replace(/(?<=\w)<.*>/, '<…>') : text
}
