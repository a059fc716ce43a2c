import { setImmediate } from 'node:timers/promises'
import type { Capacity } from '../../host/capacity.js'
import { type Plannable, Planner } from './planner.js'
import type { Grant } from './pool.js'
import { type Admitted, LOOK_AHEAD } from './resource-queue.js'

export interface Task extends Plannable {
  /** Resolves to whether it passed. A rejection stops the whole schedule. */
  run(grant: Grant): Promise<boolean>
  skip?(reason: string): void
}

/** How often the loop yields to the event loop. Tasks that end at once would otherwise starve timers and signals. */
const STEPS_PER_TURN = 1024

/** Work that needs nothing but a free slot, as a task. */
export function plainTask(work: () => Promise<unknown>): Task {
  return { id: null, resources: {}, group: null, after: [], run: () => work().then(() => true) }
}

/**
 * Runs tasks as the planner allows. An array is checked whole before anything starts; any other source is asked for a
 * task only when there is room for one. Once `stop` aborts, nothing more starts, and its reason is why the rest are
 * skipped. It settles only when no task is running.
 */
export async function schedule(
  tasks: Task[] | AsyncIterator<Task>,
  capacity: Capacity,
  stop: AbortSignal = new AbortController().signal,
): Promise<void> {
  const planner = new Planner<Task>(capacity, (task, reason) => task.skip?.(reason))
  const errors: unknown[] = []
  let source = Array.isArray(tasks) ? null : tasks
  let running = 0
  let asking = false
  let over = false
  let wake = (): void => {}
  const stopped = (): boolean => stop.aborted || errors.length > 0
  const onStop = (): void => wake()

  async function run(admitted: Admitted<Task>): Promise<void> {
    running++
    try {
      planner.end(admitted, await admitted.item.run(admitted.grant))
    } catch (error) {
      errors.push(error)
    }
    running--
    wake()
  }

  async function ask(iterator: AsyncIterator<Task>): Promise<void> {
    asking = true
    try {
      const { done, value } = await iterator.next()
      if (done) source = null
      if (over) return
      if (!done) planner.add(value)
      else if (!stopped()) planner.seal()
    } catch (error) {
      errors.push(error)
    } finally {
      asking = false
      wake()
    }
  }

  if (Array.isArray(tasks)) {
    for (const task of tasks) planner.add(task)
    planner.seal()
  }
  stop.addEventListener('abort', onStop)
  for (let step = 1; ; step++) {
    if (step % STEPS_PER_TURN === 0) await setImmediate()
    const changed = new Promise<void>((resolve) => {
      wake = resolve
    })
    while (!stopped()) {
      const admitted = planner.next()
      if (!admitted) break
      void run(admitted)
    }
    if (running === 0 && (stopped() || !source)) break
    const wanted = running === 0 || (planner.hasRoom && planner.waiting < LOOK_AHEAD)
    if (source && wanted && !asking && !stopped()) void ask(source)
    await changed
  }
  over = true
  stop.removeEventListener('abort', onStop)

  // A generator in the middle of a step closes only after that step, which may never end.
  const closing = Promise.resolve(source?.return?.()).catch((error) => errors.push(error))
  if (!asking) await closing
  planner.skipRest(errors.length > 0 ? 'The run was stopped by an error.' : String(stop.reason))
  if (errors.length > 0) throw errors[0]
}
