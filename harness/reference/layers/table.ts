import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { binaryPlatform, distFile, nativeFile } from '../../host/paths.js'
import { NEEDED_RUST } from '../../host/rust-advice.js'
import { messageOf } from '../../model/errors.js'
import { loadJs } from './js.js'
import { type KernelValues, type Layer, singleThreaded } from './layer.js'

export type LayerName = 'native' | 'tbb' | 'openmp' | 'workqueue' | 'js' | 'wasm'

interface LayerEntry {
  summary: string
  /** Has a pool, which all threads of a process share. */
  threaded: boolean
  threadSafe: boolean
  forkSafe: boolean
  /** Vendors whose runtime is fork-safe all the same. Selection cannot count on getting one. */
  forkSafeVendors?: string[]
  load(name: LayerName): Layer
  howToGet: string
}

const WITH_RUST = `Install ${NEEDED_RUST}, then run \`npm run setup\` in a clone of isomatrix.`

const withScript = (needs: string, part: string): string =>
  `It needs ${needs}: run \`scripts/install-layers.sh ${part} && npm run setup\` in a clone of isomatrix.`

const POOL = { threaded: true, threadSafe: true, forkSafe: true, load: loadAddon<Layer>, howToGet: WITH_RUST }
const NO_POOL = { threaded: false, threadSafe: true, forkSafe: true }

/** In the default order of priority. */
export const LAYERS: Record<LayerName, LayerEntry> = {
  native: { ...POOL, summary: 'a rayon pool', forkSafe: false },
  tbb: {
    ...POOL,
    summary: 'oneTBB',
    howToGet: withScript('oneTBB (`apt-get install libtbb-dev`) and, to build it, Rust', 'tbb'),
  },
  openmp: {
    ...POOL,
    summary: "the system's OpenMP runtime",
    forkSafe: false,
    forkSafeVendors: ['LLVM'],
    howToGet: withScript('OpenMP (`apt-get install gcc`) and, to build it, Rust', 'openmp'),
  },
  workqueue: { ...POOL, summary: 'a minimal pool that takes one region at a time', threadSafe: false },
  js: { ...NO_POOL, summary: 'the kernels in TypeScript', load: loadJs, howToGet: 'It is built in.' },
  wasm: {
    ...NO_POOL,
    summary: 'the Rust kernels as WebAssembly',
    load: loadWasm,
    howToGet: withScript("wasm-pack and Rust's wasm32 target", 'wasm'),
  },
}

export const LAYER_NAMES = Object.keys(LAYERS) as LayerName[]

/** The layer, or a line on why it is missing and how to get it. Loading starts no thread and selects nothing. */
export function tryLayer(name: LayerName): Layer | string {
  try {
    return LAYERS[name].load(name)
  } catch (error) {
    return `The ${name} layer cannot load: ${messageOf(error).split('\n')[0]}. ${LAYERS[name].howToGet}`
  }
}

/** Whether a layer, as it was built here, survives a fork. */
export function isForkSafe(name: LayerName, layer: Layer): boolean {
  const { forkSafe, forkSafeVendors = [] } = LAYERS[name]
  return forkSafe || forkSafeVendors.includes(layer.vendor())
}

/** Loads one of the package's own binaries. A threaded layer's binary exports a `Layer`. */
export function loadAddon<Exports>(name: string): Exports {
  const file = nativeFile(`${name}.node`)
  if (file === null) throw new Error(`${name}.node was not built for ${binaryPlatform()}`)
  return createRequire(import.meta.url)(file)
}

interface WasmRequest {
  addDoubles(values: Float64Array): void
  addFloats(values: Float32Array): void
  run(kernel: string, shape: Uint32Array): KernelValues
}

function loadWasm(): Layer {
  const file = distFile('wasm/kernels.cjs')
  if (!existsSync(file)) throw new Error('the WebAssembly module was not built')
  const wasm: { Request: new () => WasmRequest } = createRequire(import.meta.url)(file)
  return singleThreaded('wasm-bindgen', ({ kernel, shape, doubles, floats }) => {
    const request = new wasm.Request()
    for (const values of doubles) request.addDoubles(values)
    for (const values of floats) request.addFloats(values)
    return request.run(kernel, Uint32Array.from(shape))
  })
}
