import { groupBy } from '../../model/collections.js'
import { counted, someOf } from '../../model/quantities.js'
import type { Stack } from '../../model/trial.js'
import { type Block, listed, said } from './blocks.js'
import { ALL, excerpt, FULL, type Room } from './room.js'

const RUNTIME_FRAME = /^(node|libnode|libc\.|libpthread|libstdc\+\+|ld-linux)[^!+]*(?<!\.node)[!+]/
const V8_FRAME =
  /^[^!]*!(Builtins_|v8::internal::(Builtin_|Execution::|FunctionCallbackArguments|\(anonymous namespace\)::(HandleApiCall|Invoke))|v8impl::.*CallbackWrapper)/

/** Threads with one stack share a listing, and the likeliest culprits come first. */
export function stackBlocks(stacks: Stack[], room: Room): Block[] {
  const ranked = stacks.toSorted((a, b) => suspicion(b) - suspicion(a))
  const groups = [
    ...groupBy(ranked, ({ state, frames, jsFrames }) => JSON.stringify([state, frames, jsFrames])).values(),
  ]
  const suspects = groups.filter(([stack]) => suspicion(stack) > 0)
  const chosen = (room === FULL || suspects.length === 0 ? groups : suspects).slice(0, room.stacks)
  const shown = chosen.flatMap((group) => {
    const [{ state, frames, jsFrames }] = group
    const threads = group.map(({ thread, pid }) => (room === FULL ? `${thread} in pid ${pid}` : thread))
    const title = `${someOf(threads, room === FULL ? ALL : 4)} (${state})`
    if (frames.length + jsFrames.length === 0) return said(title, 'No stack')
    return [
      ...listed(`Native stack of ${title}`, excerpt(room === FULL ? frames : folded(frames), room, 'head')),
      ...listed(`JavaScript stack of ${title}`, excerpt(jsFrames, room, 'head')),
    ]
  })
  const hidden = stacks.length - chosen.flat().length
  return [...shown, ...said(hidden > 0 ? `${counted(hidden, 'more thread')}: see the html or json report.` : null)]
}

/** Zero for Node's own threads, and for an idle main thread. */
function suspicion({ state, fault, frames, jsFrames, thread }: Stack): number {
  if (fault !== null || state === 'crashed') return 8
  const isForeign = frames.some((frame) => !RUNTIME_FRAME.test(frame))
  const isCaller = /^worker \d/.test(thread) || (thread === 'main' && !state.startsWith('idle'))
  return (isForeign ? 4 : 0) + (jsFrames.length > 0 ? 2 : 0) + (isCaller ? 1 : 0)
}

/** Makes room for frames that tell something: recursion, and V8's way from JavaScript to native code, take a line each. */
function folded(frames: string[]): string[] {
  const runs: string[][] = []
  for (const frame of frames) {
    const run = runs.at(-1)
    const last = run?.at(-1) ?? ''
    if (run !== undefined && (frame === last || (V8_FRAME.test(frame) && V8_FRAME.test(last) && runs.length > 1)))
      run.push(frame)
    else runs.push([frame])
  }
  return runs.map(([first = '', ...rest]) => {
    if (rest.length === 0) return first
    return rest.every((frame) => frame === first)
      ? `${first} (${rest.length + 1} times)`
      : `… ${rest.length + 1} frames in V8`
  })
}
