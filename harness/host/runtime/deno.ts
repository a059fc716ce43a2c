import type { RuntimeAdapter } from './adapter.js'
import { NODE } from './node.js'
import { whyOnlyNode } from './other.js'

export const DENO: RuntimeAdapter = {
  // It has V8's format for values, and its errors have Node's codes.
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
