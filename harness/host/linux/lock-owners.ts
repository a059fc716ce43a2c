// Which thread a blocked thread waits for, where the C library keeps that beside the futex.
import { closeSync, openSync, readSync } from 'node:fs'

/** The futex word of a mutex that is locked and has waiters. */
const CONTENDED = 2
/** Where glibc's `pthread_mutex_t` has its owner's thread id. */
const OWNER_OFFSET = 8n

/** A guess, for a thread that waits while the word at `address` is `value`. Only its stack shows that it is a mutex. */
export function awaitedThread(pid: number, address: bigint, value: number): number | undefined {
  // pthread_join waits on a word that holds the id of the thread.
  if (value !== CONTENDED) return value > CONTENDED ? value : undefined
  const owner = new Int32Array(1)
  let memory: number | undefined
  try {
    memory = openSync(`/proc/${pid}/mem`, 'r')
    readSync(memory, owner, 0, owner.byteLength, address + OWNER_OFFSET)
  } catch {
    // The process has ended, or is hidden from us.
  } finally {
    if (memory !== undefined) closeSync(memory)
  }
  return owner[0] || undefined
}
