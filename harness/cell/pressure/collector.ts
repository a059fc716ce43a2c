// Garbage collections on demand, with no `gc` global that the workload could see.
import { pause } from '../timers.js'

let gc: (() => void) | undefined

/** One full collection. Node-API's finalizers run only in the next turn of the event loop. */
export function collectOnce(): void {
  if (!gc) {
    const { setFlagsFromString } = process.getBuiltinModule('node:v8')
    setFlagsFromString('--expose-gc')
    gc = process.getBuiltinModule('node:vm').runInNewContext('gc') as () => void
    setFlagsFromString('--no-expose-gc')
  }
  gc()
}

/**
 * Returns when all that was unreachable has been freed. V8 frees the memory of buffers on another thread, and the
 * second collection waits for that. It also takes what the finalizers have let go of.
 */
export async function collectFully(): Promise<void> {
  collectOnce()
  // Two timers span a turn. An immediate of ours beside a call's own would hang an addon that runs the event loop itself.
  await pause(0)
  await pause(0)
  collectOnce()
}
