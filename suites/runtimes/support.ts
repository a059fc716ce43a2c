import { expect } from 'vitest'
import { fetchRuntime, RUNTIME_VERSIONS } from '../../scripts/lib/other-runtimes.mjs'

async function runtime(name, title, scriptFlags) {
  const path = await fetchRuntime(name)
  return { name, title, path, scriptFlags, label: `${name} ${RUNTIME_VERSIONS[name]}`, flag: `--runtime=${path}` }
}

export const BUN = await runtime('bun', 'Bun', [])
export const DENO = await runtime('deno', 'Deno', ['run', '--allow-all'])
export const RUNTIMES = [BUN, DENO]
export const NODE_LABEL = `node ${process.versions.node}`

export const saying = (pattern) => expect.stringMatching(pattern)
