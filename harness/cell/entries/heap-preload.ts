// Preloaded, through NODE_OPTIONS, to start the guarded heap on each thread before any addon loads.
import { type GuardedHeap, HEAP_VARIABLE } from '../heap.js'

// Deno obeys NODE_OPTIONS too, and needs a permission even to read a variable.
const file = process.versions.deno || process.versions.bun ? undefined : process.env[HEAP_VARIABLE]
const heap: { exports: GuardedHeap } = { exports: {} }

try {
  if (file) process.dlopen(heap, file)
} catch {
  // The program runs on. Its trial says that the guard never started in this process.
}
if (heap.exports.exiting) {
  // Small Buffers would share one block, in which an overrun goes unseen.
  Buffer.poolSize = 0
  process.setMaxListeners(process.getMaxListeners() + 1).on('exit', heap.exports.exiting)
}
