import { UsageError } from '../model/errors.js'
import type { KernelRequest, KernelValues, Layer, OnFork } from './layers/layer.js'
import { LAYER_NAMES, LAYERS, type LayerName, loadAddon, tryLayer } from './layers/table.js'
import { type LayerSettings, settingsFrom } from './settings.js'

export interface KernelOptions {
  /** Computes on one thread, without starting or entering the pool. */
  serial?: boolean
}

interface DispatchState extends Selected {
  poolSize: number
  mask: number
  onFork: OnFork
  hasWorked: boolean
}

// Each thread has its own copy of this module, and a fork(2) child inherits that of the thread that forked.
let state: DispatchState | undefined

function current(): DispatchState {
  if (state === undefined) {
    const settings = settingsFrom(process.env)
    const selected = selectLayer(settings)
    const poolSize = selected.layer.sizePool(settings.threads)
    state = { ...selected, poolSize, mask: poolSize, onFork: settings.onFork, hasWorked: false }
  }
  return state
}

export function run(request: KernelRequest, { serial }: KernelOptions = {}): KernelValues {
  const here = current()
  const values = here.layer.run(request, serial ? 0 : here.mask, here.onFork)
  here.hasWorked = true
  return values
}

export async function runAsync(request: KernelRequest, { serial }: KernelOptions = {}): Promise<KernelValues> {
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

/** `native/crates/selection`. Layers are indexes into `LAYER_NAMES`. */
interface Register {
  chosen(): number
  choose(layer: number): number
}

interface Selected {
  name: LayerName
  layer: Layer
}

/** The process's layer: the first candidate that loads, unless another thread has chosen first. */
function selectLayer({ wanted, candidates }: LayerSettings): Selected {
  const register = openRegister(candidates)
  const earlier = register === null ? undefined : LAYER_NAMES[register.chosen()]
  const own = firstThatLoads(earlier === undefined ? candidates : [earlier])
  const name = register === null ? own.name : (LAYER_NAMES[register.choose(LAYER_NAMES.indexOf(own.name))] as LayerName)
  if (!candidates.includes(name)) {
    throw new UsageError(
      `ISOMATRIX_LAYER is "${wanted}" in this thread, but the process has already selected the ${name} layer. ` +
        'Give all its threads the same value.',
    )
  }
  return name === own.name ? own : firstThatLoads([name])
}

function openRegister(candidates: LayerName[]): Register | null {
  // Whoever names js or wasm wants no native code loaded, and shares no pool with other threads.
  if (!candidates.some((name) => LAYERS[name].threaded)) return null
  try {
    return loadAddon('selection')
  } catch {
    // No binary of ours loads here, so there is no pool to agree on. A named layer reports its own error.
    return null
  }
}

function firstThatLoads(candidates: LayerName[]): Selected {
  const problems: string[] = []
  for (const name of candidates) {
    const layer = tryLayer(name)
    if (typeof layer !== 'string') return { name, layer }
    problems.push(layer)
  }
  throw new UsageError(`${problems.join(' ')} Or set ISOMATRIX_LAYER=auto.`)
}
