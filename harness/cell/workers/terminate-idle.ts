import { createBarrier } from '../barrier.js'
import { report } from '../channel.js'
import type { ThreadHandle } from './thread.js'

/** Waits for all to load, starts their calls together, and terminates each as soon as its own calls have returned. */
export async function runThenTerminate(threads: ThreadHandle[]): Promise<void> {
  const loaded = await Promise.all(threads.map((thread) => thread.loaded))
  const barrier = createBarrier(loaded.filter(Boolean).length)
  await Promise.all(
    threads.map(async (thread, index) => {
      const isIdle = loaded[index] && (await thread.call(barrier)) === 'called'
      report({ type: 'released' }, thread.worker)
      // A thread that has ended by itself is not marked, so that its own exit code is judged.
      if (isIdle) report({ type: 'interrupted' }, thread.worker)
      thread.terminate()
      await thread.ended
      thread.release()
    }),
  )
}
