// What Bun and Deno have in common.
import type { ModeTraits } from '../../model/modes.js'

/** Why a mode needs Node, or null if it does not. */
export function whyOnlyNode(title: string, { forks, sweeps }: ModeTraits): string | null {
  if (forks)
    return `A fork(2) child is kept running through Node's libuv and V8 flags, so this mode is not run on ${title}.`
  if (sweeps) return `A sweep needs the Node-API watcher, which is not used on ${title}.`
  return null
}
