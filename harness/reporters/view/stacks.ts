import { groupBy } from '../../model/collections.js'
import { counted, someOf } from '../../model/quantities.js'
import type { Stack } from '../../model/stack.js'
import { type Block, listed, said } from './blocks.js'
import { framesOf, framesThatMatter } from './frames.js'
import { ALL, excerpt, FULL, type Room } from './room.js'

/** Threads with the same stack share a listing, and the likeliest culprits come first. */
export function stackBlocks(stacks: Stack[], room: Room): Block[] {
  const ranked = stacks.toSorted((a, b) => suspicion(b) - suspicion(a))
  const groups = [
    ...groupBy(ranked, ({ state, frames, jsFrames }) => JSON.stringify([state, frames, jsFrames])).values(),
  ]
  const suspects = groups.filter(([stack]) => suspicion(stack) > 0)
  const chosen = (room === FULL || suspects.length === 0 ? groups : suspects).slice(0, room.stacks)
  const shown = chosen.flatMap((group) => {
    const [{ state, frames, jsFrames, work }] = group
    const threads = group.map(({ thread, pid }) => (room === FULL ? `${thread} in pid ${pid}` : thread))
    const names = [...groupBy(threads, (name) => name)].map(([name, { length }]) =>
      length > 1 ? `${length} threads named ${name}` : name,
    )
    const title = `${someOf(names, room === FULL ? ALL : 4)} (${state})`
    if (frames.length + jsFrames.length === 0) return said(title, 'No stack')
    return [
      ...listed(
        `Native stack of ${title}`,
        excerpt(room === FULL ? frames : framesThatMatter(framesOf(group[0])), room, 'head'),
      ),
      ...listed(`JavaScript stack of ${title}`, excerpt(jsFrames, room, 'head')),
      ...listed('JavaScript that started this work', excerpt(work?.jsFrames ?? [], room, 'head')),
    ]
  })
  const hidden = stacks.length - chosen.flat().length
  return [...shown, ...said(hidden > 0 ? `${counted(hidden, 'more thread')}: see the html or json report.` : null)]
}

/** How likely a thread is to be at fault. It is zero for Node's own threads, and for an idle main thread. */
function suspicion(stack: Stack): number {
  const { state, activity, fault, jsFrames, worker } = stack
  if (fault !== null || state === 'crashed') return 8
  const isForeign = framesOf(stack).some((frame) => frame.isForeign)
  const isCaller = typeof worker === 'number' || (worker === null && activity !== 'events')
  return (isForeign ? 4 : 0) + (jsFrames.length > 0 ? 2 : 0) + (isCaller || stack.report ? 1 : 0)
}
