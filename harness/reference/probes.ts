// Regions that compute nothing and show how a pool behaves. Only threaded layers have them, and they are not public.
import { type KernelOptions, run, runAsync } from './dispatch.js'
import type { Request } from './layers/layer.js'

const probe = (kernel: string, ...shape: number[]): Request => ({ kernel, shape, doubles: [], floats: [] })

/** How many distinct threads work in one region, whose tasks wait for `atLeast` of them. */
export function countThreads(atLeast: number): number {
  return run(probe('countThreads', atLeast))[0] as number
}

/** Starts a region in each of a region's `width` tasks, and counts the inner tasks. */
export function nest(width: number): number {
  return run(probe('nest', width))[0] as number
}

/** Keeps a region open until `callers` meetings have begun in this process, counting this one and past ones. */
export function meet(callers: number, options?: KernelOptions): void {
  run(probe('meet', callers), options)
}

export async function meetAsync(callers: number): Promise<void> {
  await runAsync(probe('meet', callers))
}

/** How many meetings have begun in this process. */
export function arrivals(): number {
  return run(probe('arrivals'), { serial: true })[0] as number
}
