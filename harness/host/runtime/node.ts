import { CELL_FLAGS, FORK_FLAGS } from '../../cell/protocol.js'
import type { RuntimeAdapter } from './adapter.js'
import { signsIn } from './node-symbols.js'

const BROKEN_CHANNEL = ['EPIPE', 'ECONNRESET', 'ERR_IPC_CHANNEL_CLOSED']

export const NODE: RuntimeAdapter = {
  name: 'node',
  versionArguments: ['--version'],
  versionIn: (output) => /^v(\d+\.\d+\.\d+[\w.-]*)$/m.exec(output)?.[1] ?? null,
  flags: ({ forks }) => [...CELL_FLAGS, ...(forks ? FORK_FLAGS : [])],
  scriptFlags: [],
  env: {},
  title: 'Node',
  whyNotMode: () => null,
  isNode: true,

  serialize,
  deserialize,

  jsFramesIn: (dump) => [...dump.matchAll(/^\d+: (.*)$/gm)].map(([, frame = '']) => frame),
  signsIn,
  printedHeapExhaustion: (stderr) => /^FATAL ERROR: .*heap out of memory$/m.test(stderr),
  isHeapError: ({ code }) => code === 'ERR_WORKER_OUT_OF_MEMORY',
  isRefusedStart: ({ code, message }) =>
    (code === 'EAGAIN' && /^Error: spawn(Sync)? /.test(message)) ||
    (code === 'ERR_WORKER_INIT_FAILED' && message.includes('EAGAIN')),
  isBrokenChannel: ({ code }) => BROKEN_CHANNEL.includes(code ?? ''),
  heapLimit: {
    name: "V8's heap limit",
    advice: 'Look for a leak, or raise it with NODE_OPTIONS=--max-old-space-size.',
  },
}

// node:v8 is loaded at first use, since most commands never need it.
function serialize(value: unknown): Buffer {
  return process.getBuiltinModule('node:v8').serialize(value)
}

/**
 * A cell may run a newer Node, whose format number in the second byte this one refuses. All common values are encoded
 * alike, so such bytes are read again under this Node's own header.
 */
function deserialize(bytes: Buffer): unknown {
  const v8 = process.getBuiltinModule('node:v8')
  try {
    return v8.deserialize(bytes)
  } catch {
    return v8.deserialize(Buffer.concat([serialize(null).subarray(0, 2), bytes.subarray(2)]))
  }
}
