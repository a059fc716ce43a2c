import { ON_BUN, ON_NODE } from '../../cell/runtime.js'
import type { Runtime } from '../../model/cell.js'
import { UsageError } from '../../model/errors.js'
import type { RuntimeAdapter } from './adapter.js'
import { BUN, DENO } from './bun-and-deno.js'
import { NODE } from './node.js'

export const ADAPTERS: RuntimeAdapter[] = [NODE, DENO, BUN]

/** The adapter that a runtime's label names. Any other label is taken to be a Node's. */
export function adapterOf({ label }: Pick<Runtime, 'label'>): RuntimeAdapter {
  return ADAPTERS.find(({ name }) => label.startsWith(`${name} `)) ?? NODE
}

/** The runtime that isomatrix itself runs on. */
export function currentRuntime(): Runtime {
  refuseUnlessNode()
  return { path: process.execPath, label: `node ${process.versions.node}` }
}

/** The runner needs Node's own clock, value format and resolver. */
export function refuseUnlessNode(): void {
  if (ON_NODE) return
  const [title, program] = ON_BUN ? ['Bun', 'bun'] : ['Deno', 'deno']
  throw new UsageError(
    `isomatrix itself runs on Node, and was started by ${title}. Start it with Node, as npx does. ` +
      `To test on ${title}, add --runtime ${program}, or \`runtimes\` in the config.`,
  )
}
