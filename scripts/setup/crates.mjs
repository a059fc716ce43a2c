// What each crate of native/ becomes, and for which platforms.
import { ask } from './commands.mjs'
import { buildAddon, buildProgram, buildWasm, hasWasmTools } from './rust.mjs'
import { hashOf } from './stamps.mjs'

/**
 * @typedef {object} Crate
 * @property {string} file Its name in the platform's folder, dist/native/<platform>.
 * @property {import('./rust.mjs').Builder} build
 * @property {string[]} [uses] The workspace's other crates that it is built from.
 * @property {RegExp} [only] The platforms that it is for, if not all.
 * @property {() => boolean} [hasTools] Makes it an optional layer, which scripts/install-layers.sh can provide for.
 */

const LAYER = { build: buildAddon, uses: ['kernels', 'layer'] }
const KNOWN_PROCESSORS = /^linux-(x64|arm64)\b/

/** @type {Record<string, Crate>} */
export const CRATES = {
  warden: { build: buildProgram, file: 'isomatrix-warden', only: KNOWN_PROCESSORS },
  // Not `.node`, so that nothing takes it for one of the addons under test.
  watcher: { build: buildAddon, file: 'isomatrix-watcher.so', only: KNOWN_PROCESSORS },
  heap: { build: buildAddon, uses: ['watcher'], file: 'isomatrix-heap.so', only: /^linux-(x64|arm64)$/ },
  'heap-entry': { build: buildAddon, file: 'isomatrix-heap.entry.so', only: /^linux-(x64|arm64)$/ },
  process: { build: buildAddon, file: 'process.node', only: /^linux-/ },
  rayon: { ...LAYER, file: 'native.node' },
  selection: { build: buildAddon, file: 'selection.node' },
  'map-reduce': { build: buildAddon, file: 'map-reduce.node' },
  workqueue: { ...LAYER, file: 'workqueue.node' },
  openmp: { ...LAYER, file: 'openmp.node', hasTools: () => hasHeader('omp.h', '-fopenmp') },
  tbb: { ...LAYER, file: 'tbb.node', hasTools: () => hasHeader('oneapi/tbb/version.h') },
  wasm: { build: buildWasm, uses: ['kernels'], file: '../../wasm/kernels.cjs', hasTools: hasWasmTools },
}

/** @param {string} platform */
export function cratesFor(platform) {
  return Object.keys(CRATES).filter((name) => CRATES[name]?.only?.test(platform) ?? true)
}

/** @param {string} name */
export function sourceHash(name) {
  const folders = [name, ...(CRATES[name]?.uses ?? [])].map((crate) => `native/crates/${crate}`)
  return hashOf(['native/Cargo.toml', 'native/Cargo.lock', ...folders])
}

/**
 * @param {string} header
 * @param {string[]} flags
 */
function hasHeader(header, ...flags) {
  const command = [process.env.CXX ?? 'c++', ...flags, '-x', 'c++', '-M', '-']
  return ask(command, { input: `#include <${header}>\n` }) !== null
}
