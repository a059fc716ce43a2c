// Builds the stale crates of native/ into dist/. Give crate names to build only those.
import { existsSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ask } from './setup/commands.mjs'
import { buildAddon, buildProgram, buildWasm, hasWasmTools } from './setup/rust.mjs'
import { MINIMUM_RUST, whyNoRust } from './setup/rust-version.mjs'
import { hashOf, hasStamp, ROOT, writeStamp } from './setup/stamps.mjs'

/**
 * @typedef {object} Target
 * @property {string} output Relative to dist/.
 * @property {import('./setup/rust.mjs').Builder} build
 * @property {string[]} [uses] The workspace's other crates that it is built from.
 * @property {boolean} [supported] False on a platform that it is not for.
 * @property {() => boolean} [hasTools] Makes it an optional layer, which scripts/install-layers.sh can provide for.
 */

const BINARIES = `native/${process.platform}-${process.arch}`
const LINUX = process.platform === 'linux'
const LAYER = { build: buildAddon, uses: ['kernels', 'layer'] }

/** @type {Record<string, Target>} */
const TARGETS = {
  rayon: { ...LAYER, output: `${BINARIES}/native.node` },
  selection: { build: buildAddon, output: `${BINARIES}/selection.node` },
  process: { build: buildAddon, output: `${BINARIES}/process.node`, supported: LINUX },
  warden: { build: buildProgram, output: `${BINARIES}/isomatrix-warden`, supported: LINUX && process.arch === 'x64' },
  watcher: {
    build: buildAddon,
    // Not `.node`, so that nothing takes it for one of the addons under test.
    output: `${BINARIES}/isomatrix-watcher.so`,
    supported: LINUX && ['x64', 'arm64'].includes(process.arch),
  },
  'map-reduce': { build: buildAddon, output: `${BINARIES}/map-reduce.node` },
  workqueue: { ...LAYER, output: `${BINARIES}/workqueue.node` },
  openmp: { ...LAYER, output: `${BINARIES}/openmp.node`, hasTools: () => hasHeader('omp.h', '-fopenmp') },
  tbb: { ...LAYER, output: `${BINARIES}/tbb.node`, hasTools: () => hasHeader('oneapi/tbb/version.h') },
  wasm: { build: buildWasm, uses: ['kernels'], output: 'wasm/kernels.cjs', hasTools: hasWasmTools },
}

const wanted = process.argv.slice(2)
const unknown = wanted.find((crate) => !Object.hasOwn(TARGETS, crate))
if (unknown !== undefined) {
  console.error(`Unknown crate "${unknown}". Crates: ${Object.keys(TARGETS).join(', ')}.`)
  process.exit(2)
}

const stale = Object.entries(TARGETS)
  .filter(([crate, { supported = true }]) => supported && (wanted.length === 0 || wanted.includes(crate)))
  .filter(([crate, target]) => !isFresh(crate, target))

const noRust = stale.length > 0 ? whyNoRust() : null
if (noRust !== null) {
  console.error(
    existsSync(join(ROOT, 'dist', BINARIES))
      ? `${noRust}, so the native binaries stay as they are, and some are missing or out of date.`
      : `${noRust}, so only the js layer and the portable modes will run.`,
    `For the rest, install Rust ${MINIMUM_RUST} or later (https://rustup.rs) and run \`npm run setup\`.`,
  )
} else {
  for (const [crate, target] of stale) update(crate, target)
}

/**
 * @param {string} crate
 * @param {Target} target
 */
function update(crate, target) {
  const output = join(ROOT, 'dist', target.output)
  try {
    if (target.hasTools?.() === false) throw new Error(`its tools are missing. Run scripts/install-layers.sh ${crate}`)
    target.build(crate, output)
    writeStamp(dirname(output), basename(output), sourceHash(crate, target))
  } catch (error) {
    // Tests must not pass on a binary that was built from other code.
    rmSync(output, { force: true })
    const optional = target.hasTools !== undefined
    const what = optional ? `Going on without the ${crate} layer` : `Could not build ${crate}`
    console.error(`${what}: ${/** @type {Error} */ (error).message}`)
    if (!optional || wanted.includes(crate)) process.exitCode = 1
  }
}

/**
 * @param {string} crate
 * @param {Target} target
 */
function isFresh(crate, target) {
  const output = join(ROOT, 'dist', target.output)
  return existsSync(output) && hasStamp(dirname(output), basename(output), sourceHash(crate, target))
}

/**
 * @param {string} crate
 * @param {Target} target
 */
function sourceHash(crate, { uses = [] }) {
  return hashOf(['native/Cargo.toml', 'native/Cargo.lock', ...[crate, ...uses].map((name) => `native/crates/${name}`)])
}

/**
 * @param {string} header
 * @param {string[]} flags
 */
function hasHeader(header, ...flags) {
  const command = [process.env.CXX ?? 'c++', ...flags, '-x', 'c++', '-M', '-']
  return ask(command, { input: `#include <${header}>\n` }) !== null
}
