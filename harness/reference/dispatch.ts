import type { OnFork, Request, Values } from './layers/layer.js'
import { LAYERS, type LayerName } from './layers/table.js'
import { type Selected, selectLayer } from './select.js'
import { settingsFrom } from './settings.js'

export interface KernelOptions {
  /** Computes on one thread, without starting or entering the pool. */
  serial?: boolean
}

interface State extends Selected {
  poolSize: number
  mask: number
  onFork: OnFork
  hasWorked: boolean
}

// Each thread has its own copy of this module, and a fork(2) child inherits that of the thread that forked.
let state: State | undefined

function current(): State {
  if (state === undefined) {
    const settings = settingsFrom(process.env)
    const selected = selectLayer(settings)
    const poolSize = selected.layer.sizePool(settings.threads)
    state = { ...selected, poolSize, mask: poolSize, onFork: settings.onFork, hasWorked: false }
  }
  return state
}

export function run(request: Request, { serial }: KernelOptions = {}): Values {
  const here = current()
  const values = here.layer.run(request, serial ? 0 : here.mask, here.onFork)
  here.hasWorked = true
  return values
}

export async function runAsync(request: Request, { serial }: KernelOptions = {}): Promise<Values> {
  const here = current()
  const values = await here.layer.runAsync(request, serial ? 0 : here.mask, here.onFork)
  here.hasWorked = true
  return values
}

/** Selects the layer without running anything. */
export function selectedLayer(): LayerName {
  return current().name
}

/** The layer that did this thread's work. It throws until a kernel has returned. */
export function threadingLayer(): LayerName {
  if (state?.hasWorked) return state.name
  throw new Error('No threading layer has done any work in this thread yet. Call a kernel first.')
}

/** Who made the selected layer's runtime: for `openmp`, `GNU` or `LLVM`. */
export function threadingVendor(): string {
  return current().layer.vendor()
}

/** How many of the pool's threads this thread's calls may use. */
export function getNumThreads(): number {
  return current().mask
}

/** Limits this thread's calls to `threads` of the pool's threads. A fork(2) child inherits the limit. */
export function setNumThreads(threads: number): void {
  const here = current()
  if (!Number.isInteger(threads) || threads < 1 || threads > here.poolSize) {
    const hint = LAYERS[here.name].threaded
      ? 'Set ISOMATRIX_NUM_THREADS for a larger pool.'
      : `The ${here.name} layer has no pool.`
    throw new RangeError(`setNumThreads() takes a whole number from 1 to ${here.poolSize}, not ${threads}. ${hint}`)
  }
  here.mask = threads
}
