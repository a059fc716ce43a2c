import type { ErrorFacts } from '../../cell/protocol.js'
import { CELL_FLAGS, FORK_FLAGS } from '../../cell/protocol.js'
import type { RuntimeAdapter } from './adapter.js'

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
  printedHeapExhaustion: (stderr) => /^FATAL ERROR: .*heap out of memory$/m.test(stderr),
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

// The errors of Bun and Deno have Node's codes, so these serve all three.

/** Whether a worker thread ended with this error because its heap was full. */
export const isHeapError = ({ code }: ErrorFacts): boolean => code === 'ERR_WORKER_OUT_OF_MEMORY'

/** Whether this error means that the machine refused a new process or thread. */
export const isRefusedStart = ({ code, message }: ErrorFacts): boolean =>
  (code === 'EAGAIN' && /^Error: spawn(Sync)? /.test(message)) ||
  (code === 'ERR_WORKER_INIT_FAILED' && message.includes('EAGAIN'))

/** Whether this error comes from writing to a parent process that is gone. */
export const isBrokenChannel = ({ code }: ErrorFacts): boolean =>
  ['EPIPE', 'ECONNRESET', 'ERR_IPC_CHANNEL_CLOSED'].includes(code ?? '')
