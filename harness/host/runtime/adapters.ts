import type { Runtime } from '../../model/cell.js'
import type { RuntimeAdapter } from './adapter.js'
import { NODE } from './node.js'

const ADAPTERS: RuntimeAdapter[] = [NODE]

/** The adapter that a runtime's label names. Any other label is taken to be a Node's. */
export function adapterOf({ label }: Runtime): RuntimeAdapter {
  return ADAPTERS.find(({ name }) => label.startsWith(`${name} `)) ?? NODE
}
