import type { Overrides } from '../model/config.js'
import { sayLine } from './say.js'

/** Turns each `--runtime node@24` into the path of that Node in the cache. */
export async function fetchNodes(overrides: Overrides): Promise<void> {
  if (overrides.runtimes === undefined) return
  const paths: string[] = []
  for (const given of [overrides.runtimes].flat()) {
    const range = /^node@([^\\/]*)$/.exec(given)?.[1]
    if (range === undefined) paths.push(given)
    else {
      const { installNode } = await import('../packages/registry/node.js')
      paths.push(await installNode(range, { onInstall: ([spec]) => sayLine(`Installing ${spec} into the cache`) }))
    }
  }
  overrides.runtimes = paths
}
