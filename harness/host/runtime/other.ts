// What Bun and Deno have in common.
import type { ModeTraits } from '../../model/modes.js'

/** Why a mode needs Node, or null if it does not. */
export function whyOnlyNode(title: string, { forks, sweeps, pressure }: ModeTraits): string | null {
  if (forks)
    return `A fork(2) child is kept running through Node's libuv and V8 flags, so this mode is not run on ${title}.`
  if (sweeps) return `A sweep needs the Node-API watcher, which is not used on ${title}.`
  if (pressure === 'collection')
    return `On ${title} async work cannot be held until a collection has run, so this mode can miss the fault that it is for.`
  if (pressure === 'turnover')
    return `This mode's limits on growth are set for Node, so on ${title} the runtime's own growth could be called a leak.`
  return null
}
