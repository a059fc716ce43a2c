import { decodeFromJson, encodeAsJson } from '../../cell/json-value.js'
import type { RuntimeAdapter } from './adapter.js'
import { NODE } from './node.js'
import { whyOnlyNode } from './other.js'

/**
 * Left alone, Bun would download a package that is missing, and read the folder's `.env` files. An unhandled rejection
 * ends it either way, but only with the last flag does the cell hear which error that was.
 */
const FLAGS = ['--no-install', '--no-env-file', '--unhandled-rejections=throw']

export const BUN: RuntimeAdapter = {
  // Its errors have Node's codes.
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
