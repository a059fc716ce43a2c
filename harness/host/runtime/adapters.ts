import type { Runtime } from '../../model/cell.js'
import type { RuntimeAdapter } from './adapter.js'
import { BUN, DENO } from './bun-and-deno.js'
import { NODE } from './node.js'

export const ADAPTERS: RuntimeAdapter[] = [NODE, DENO, BUN]

/** The adapter that a runtime's label names. Any other label is taken to be a Node's. */
export function adapterOf({ label }: Pick<Runtime, 'label'>): RuntimeAdapter {
  return ADAPTERS.find(({ name }) => label.startsWith(`${name} `)) ?? NODE
}
