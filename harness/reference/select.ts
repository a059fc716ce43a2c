import { UsageError } from '../model/errors.js'
import { loadAddon } from './layers/addon.js'
import type { Layer } from './layers/layer.js'
import { LAYER_NAMES, LAYERS, type LayerName, tryLayer } from './layers/table.js'
import type { Settings } from './settings.js'

/** `native/crates/selection`. Layers are indexes into `LAYER_NAMES`. */
interface Register {
  chosen(): number
  choose(layer: number): number
}

export interface Selected {
  name: LayerName
  layer: Layer
}

/** The process's layer: the first candidate that loads, unless another thread has chosen first. */
export function selectLayer({ wanted, candidates }: Settings): Selected {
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
