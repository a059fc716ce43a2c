// Bun and Deno, as far as they differ from Node.

import { decodeFromJson, encodeAsJson } from '../../cell/json-value.js'
import type { ModeTraits } from '../../model/modes.js'
import type { RuntimeAdapter } from './adapter.js'
import { NODE } from './node.js'

/** Why a mode needs Node, or null if it does not. */
function whyOnlyNode(title: string, { forks, sweeps, pressure }: ModeTraits): string | null {
  if (forks)
    return `A fork(2) child is kept running through Node's libuv and V8 flags, so this mode is not run on ${title}.`
  if (sweeps) return `On ${title} Node-API is not watched, so no worker can be stopped at its calls.`
  if (pressure === 'collection')
    return `On ${title} async work cannot be held until a collection has run, so this mode can miss the fault that it is for.`
  if (pressure === 'turnover')
    return `This mode's limits on growth are set for Node, so on ${title} the runtime's own growth could be called a leak.`
  return null
}

/**
 * Left alone, Bun would download a package that is missing, and read the folder's `.env` files. An unhandled rejection
 * ends it either way, but only with the last flag does the cell hear which error that was.
 */
const FLAGS = ['--no-install', '--no-env-file', '--unhandled-rejections=throw']

export const BUN: RuntimeAdapter = {
  ...NODE,
  name: 'bun',
  title: 'Bun',
  isNode: false,
  // Its `--version` is a bare number, as that of many programs is.
  versionArguments: ['--revision'],
  versionIn: (output) => /^(\d+\.\d+\.\d+[\w.-]*)\+[\da-f]+$/m.exec(output)?.[1] ?? null,
  flags: () => FLAGS,
  scriptFlags: ['--no-install'],
  // A crash that a cell provokes must not be sent to Bun's makers.
  env: { BUN_ENABLE_CRASH_REPORTING: '0' },
  whyNotMode: (mode) => whyOnlyNode('Bun', mode),

  serialize: encodeAsJson,
  deserialize: decodeFromJson,

  jsFramesIn: () => [],
  printedHeapExhaustion: () => false,
  heapLimit: { name: "JavaScriptCore's heap limit", advice: 'Look for a leak.' },
}

export const DENO: RuntimeAdapter = {
  // It has V8's format for values.
  ...NODE,
  name: 'deno',
  title: 'Deno',
  isNode: false,
  versionIn: (output) => /^deno (\d+\.\d+\.\d+[\w.-]*)/m.exec(output)?.[1] ?? null,
  printOwnPath: ['eval', 'console.log(Deno.execPath())'],
  // Left alone, Deno would write a lock file into the project.
  flags: () => ['run', '--allow-all', '--no-lock'],
  scriptFlags: ['run', '--allow-all'],
  env: { DENO_NO_UPDATE_CHECK: '1' },
  whyNotMode: (mode) => whyOnlyNode('Deno', mode),

  printedHeapExhaustion: (stderr) => /^# Fatal JavaScript out of memory/m.test(stderr),
  heapLimit: {
    name: "V8's heap limit",
    advice: 'Look for a leak, or raise it with DENO_V8_FLAGS=--max-old-space-size.',
  },
}
