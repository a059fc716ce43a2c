/** Lets threads start their calls within microseconds of each other, which messages alone cannot. */
export interface ThreadBarrier {
  arrived: Int32Array
  threads: number
}

/** A thread can die between loading and arriving. The others then go on without it. */
const PATIENCE_MS = 2000

export function createBarrier(threads: number): ThreadBarrier {
  return { arrived: new Int32Array(new SharedArrayBuffer(4)), threads }
}

export function arrive({ arrived, threads }: ThreadBarrier): void {
  let count = Atomics.add(arrived, 0, 1) + 1
  if (count >= threads) Atomics.notify(arrived, 0)
  while (count < threads && Atomics.wait(arrived, 0, count, PATIENCE_MS) !== 'timed-out')
    count = Atomics.load(arrived, 0)
}
