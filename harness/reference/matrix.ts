import { distFile } from '../host/paths.js'
import type { BackendConfig, Config, ExpectationConfig } from '../model/config.js'
import { isForkSafe, LAYER_NAMES, LAYERS, type LayerName, tryLayer } from './layers/table.js'
import { settingsFrom } from './settings.js'

const WORKLOADS = ['loop', 'elementwise', 'rowwise', 'matmul', 'mix']

const ABORTS_ON_OVERLAP: ExpectationConfig = {
  outcome: 'crashed',
  signal: 'SIGABRT',
  phase: 'call',
  stderr: 'layer is not thread-safe',
  reason: 'the pool has room for one region, and aborts when a second thread enters',
}

const ABORTS_AFTER_FORK: ExpectationConfig = {
  outcome: 'crashed',
  signal: 'SIGABRT',
  phase: 'call',
  stderr: 'layer is not fork-safe',
  in: 'all-workers',
  reason: "a forked child has none of the pool's threads, and aborts rather than wait for them",
}

/** The matrix of `run --reference`. It loads each layer to see whether it can, but starts no pool. */
export function referenceConfig(): Config {
  // A bad value is one usage error, not a failure in every cell.
  settingsFrom(process.env)
  return {
    backends: Object.fromEntries(LAYER_NAMES.map((name) => [name, backendOf(name)])),
    workloads: Object.fromEntries(
      WORKLOADS.map((name) => [name, { file: distFile(`reference/${name}.cjs`), compare: false }]),
    ),
    modes: ['serial', 'threads', 'fork', 'spawn', 'os-fork', 'forkserver', 'fork-after-parallel', 'random'],
  }
}

function backendOf(name: LayerName): BackendConfig {
  const { threadSafe, forkSafe } = LAYERS[name]
  const layer = tryLayer(name)
  const missing = typeof layer === 'string'
  return {
    layer: name,
    env: {
      ISOMATRIX_LAYER: name,
      // Two threads split the work on any machine, and many cells at once do not swamp a large one.
      ISOMATRIX_NUM_THREADS: process.env.ISOMATRIX_NUM_THREADS || '2',
      // OpenMP's idle threads would spin, on cores that other cells need.
      ...(name === 'openmp' && { OMP_WAIT_POLICY: 'passive' }),
    },
    threadSafe: threadSafe || ABORTS_ON_OVERLAP,
    forkSafe: (missing ? forkSafe : isForkSafe(name, layer)) || ABORTS_AFTER_FORK,
    ...(missing && { skip: layer }),
  }
}
