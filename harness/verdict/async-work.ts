// Which async call of an addon a thread was working on.
import type { AsyncCall, AsyncWork, NativeFrame } from '../model/stack.js'
import { has } from './frames.js'

/** `calls` are those of the thread's process. Null if it worked on none, or if several may have been its work. */
export function workOf(tid: number, frames: NativeFrame[], calls: AsyncCall[]): AsyncWork | null {
  const running = calls.find(({ runningOn }) => runningOn.includes(tid))
  // What a completion's JavaScript goes on to do is no longer that work.
  if (has(frames, /^Builtins_/)) return null
  if (running) return { binary: running.binary, jsFrames: running.jsFrames }
  const open = calls.filter(({ inFlight }) => inFlight > 0)
  // An addon's own threads serve its promises. Node may also fail on its way to the addon's callback.
  const own = open.filter(({ kind, binary }) => kind === 'promise' && frames.some(({ library }) => library === binary))
  const [first, ...others] = isNodeAtAddonsWork(frames) ? open.filter(({ kind }) => kind === 'work') : own
  if (first === undefined || others.some(({ binary }) => binary !== first.binary)) return null
  return { binary: first.binary, jsFrames: others.length === 0 ? first.jsFrames : [] }
}

/** Node's own work, such as zlib's, has a frame that names it. Node-API's is inlined, or is in `uvimpl`. */
function isNodeAtAddonsWork(frames: NativeFrame[]): boolean {
  const isNodesOwn = /^node::(?!ThreadPoolWork::).*::(Do|After)ThreadPoolWork/
  const hasAddon = frames.some(({ library }) => library?.endsWith('.node'))
  return has(frames, /^node::ThreadPoolWork::|uvimpl::Work::/) && !has(frames, isNodesOwn) && !hasAddon
}
