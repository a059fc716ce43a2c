// The program of a map/reduce worker, thread or process. It answers one request at a time.
import { closeSync } from 'node:fs'
import { inspect } from 'node:util'
import { parentPort } from 'node:worker_threads'
import {
  mapRegions,
  type Reply,
  SEGMENT_FD,
  type SegmentAddon,
  type WorkerMemory,
  type WorkerRequest,
} from './protocol.js'
import type { MapSlice, SharedArrays } from './types.js'

const channel = parentPort ?? process.channel
const inbox = (parentPort ?? process) as NodeJS.EventEmitter
const send = (reply: Reply) => (parentPort ? parentPort.postMessage(reply) : process.send?.(reply))

let shared: SharedArrays
let map: (slice: MapSlice) => unknown
let busy = false

inbox.on('message', (request: WorkerRequest | 'stop') => (request === 'stop' ? process.exit(0) : answer(request)))

process.on('beforeExit', () => {
  if (busy) finish({ mapReduce: 'threw', error: new Error('It waits for a promise that can never settle.') })
})

async function answer(request: WorkerRequest): Promise<void> {
  busy = true
  // Only the work itself now keeps the event loop alive, so work that can never end leads to `beforeExit`.
  channel?.unref()
  const started = performance.now()
  try {
    const value = await perform(request)
    finish({ mapReduce: 'done', value, ms: performance.now() - started })
  } catch (error) {
    finish({ mapReduce: 'threw', error })
  }
}

async function perform(request: WorkerRequest): Promise<unknown> {
  if (request.type === 'map') return map({ shared, start: request.start, end: request.end, args: request.args })
  shared = attach(request.memory)
  const { default: exported } = await import(request.url)
  // CommonJS that was compiled from a module keeps its default export one level down.
  map = exported?.default ?? exported
  if (typeof map !== 'function') throw new Error('Its default export must be a function of { shared, start, end }.')
  return undefined
}

function attach(memory: WorkerMemory): SharedArrays {
  if ('arrays' in memory) return Object.freeze(memory.arrays)
  const addon: SegmentAddon = require(memory.addon)
  addon.dieWithParent()
  if (process.ppid !== memory.parent) process.exit(1)
  const arrays = mapRegions(addon, SEGMENT_FD, memory.regions)
  // Else a process that the map module starts could inherit the segment and keep it alive.
  closeSync(SEGMENT_FD)
  return arrays
}

function finish(reply: Reply): void {
  busy = false
  channel?.ref()
  try {
    send(reply)
  } catch (error) {
    const text = reply.mapReduce === 'threw' ? inspect(reply.error) : `Its summary cannot be cloned: ${error}`
    send({ mapReduce: 'threw', error: new Error(text) })
  }
}
