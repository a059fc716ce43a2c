// Which thread a blocked thread waits for, where the C library keeps that beside the futex.
import { closeSync, existsSync, openSync, readSync } from 'node:fs'
import { orElse } from '../or-else.js'

/** The futex word of a mutex that is locked and has waiters. */
const CONTENDED = 2
/** The kernel's limit on thread ids. */
const MAX_TID = 2 ** 22
/** No real mutex has more users than this, or a larger kind. */
const SMALL = 1024

/** A guess, for a thread that waits while the word at `address` is `value`. Only its stack shows that it is right. */
export function awaitedThread(pid: number, address: bigint, value: number): number | undefined {
  // pthread_join waits on a word that holds the id of the thread.
  if (value !== CONTENDED) return value > CONTENDED && existsSync(`/proc/${pid}/task/${value}`) ? value : undefined
  const memory = orElse(null, () => openSync(`/proc/${pid}/mem`, 'r'))
  if (memory === null) return undefined
  const mutex = new Uint32Array(5)
  orElse(0, () => readSync(memory, mutex, 0, mutex.byteLength, address))
  closeSync(memory)
  // The fields of glibc's `pthread_mutex_t`.
  const [, , owner = 0, users = 0, kind = 0] = mutex
  return owner > 0 && owner <= MAX_TID && users > 0 && users < SMALL && kind < SMALL ? owner : undefined
}
