// The three ways in which a crate becomes a file in dist/, and the one in which it becomes a fixture.
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path'
import { ask, run } from './commands.mjs'
import { ROOT } from './stamps.mjs'

const TARGET = resolve(process.env.CARGO_TARGET_DIR || join(ROOT, 'native/target'))
const NAPI_CLI = join(ROOT, 'node_modules/@napi-rs/cli/dist/cli.js')

// scripts/install-layers.sh puts its tools here. They come first: a wasm32 library suits only its own compiler.
const WASM_TOOLS = ['.cache/wasm/bin', '.cache/wasm/conda/bin'].map((folder) => join(ROOT, folder))
const WASM_ENV = {
  ...process.env,
  PATH: [...WASM_TOOLS, process.env.PATH].join(delimiter),
  CARGO_TARGET_DIR: join(TARGET, 'wasm'),
}

/**
 * @typedef {object} Target A platform that need not be this machine's.
 * @property {string} triple Rust's name for it.
 * @property {boolean} cross Whether to link with Zig, or for Windows with cargo-xwin.
 * @property {NodeJS.ProcessEnv} env
 * @typedef {(crate: string, output: string, target?: Target) => void} Builder
 */

/** @type {Builder} */
export function buildAddon(crate, output, target) {
  const folder = join(TARGET, 'addons', target?.triple ?? '', crate)
  const flags = ['--release', '--binary-only', '--target-dir', TARGET, '--output-dir', folder]
  if (target) flags.push('--target', target.triple, ...(target.cross ? ['--cross-compile'] : []))
  run([process.execPath, NAPI_CLI, 'build', '--manifest-path', manifestOf(crate), ...flags], target?.env)
  publish(join(folder, 'index.node'), output)
}

/**
 * A program for Linux, linked statically so that it runs whatever C library is there.
 * @type {Builder}
 */
export function buildProgram(crate, output, target) {
  const flags = ['--release', '--manifest-path', manifestOf(crate), '--target-dir', TARGET]
  const name = `isomatrix-${crate}`
  if (target) {
    const triple = target.triple.replace(/-gnu.*/, '-musl')
    // Rust brings a static musl and a linker for every processor. Zig would first compile musl.
    run(['cargo', 'rustc', ...flags, '--target', triple, '--bin', name, '--', '-Clinker=rust-lld'])
    publish(join(TARGET, triple, 'release', name), output)
    return
  }
  // Some distributions have the static C library in a package of its own. A dynamic program serves on this machine.
  const hasStaticLibc = isAbsolute(ask([process.env.CC ?? 'cc', '-print-file-name=libc.a']) ?? '')
  run(['cargo', 'rustc', ...flags, '--bin', name, '--', ...(hasStaticLibc ? ['-Ctarget-feature=+crt-static'] : [])])
  publish(join(TARGET, 'release', name), output)
}

/** @type {Builder} */
export function buildWasm(crate, output) {
  const folder = join(TARGET, 'wasm/pkg')
  const flags = ['--target', 'nodejs', '--mode', 'no-install', '--no-pack', '--no-typescript']
  run(
    ['wasm-pack', 'build', ...flags, '--out-name', 'kernels', '--out-dir', folder, dirname(manifestOf(crate))],
    WASM_ENV,
  )
  publish(join(folder, 'kernels_bg.wasm'), join(dirname(output), 'kernels_bg.wasm'))
  publish(join(folder, 'kernels.js'), output)
}

/**
 * The command that builds one example of the `fixtures` crate. It has the target and profile of `buildAddon`, so
 * napi-rs is not compiled again.
 * @param {string} name
 * @param {string[]} flags For rustc.
 */
export function napiRsBuild(name, flags) {
  const host = /^host: (.+)$/m.exec(ask(['rustc', '-vV']) ?? '')?.[1] ?? 'unknown'
  const where = ['--manifest-path', manifestOf('fixtures'), '--target', host, '--target-dir', TARGET]
  const isMac = process.platform === 'darwin'
  // napi-rs links its addons this way, since its thread-local destructors would run after they were unloaded.
  const keepLoaded = isMac ? [] : ['-Clink-arg=-Wl,-z,nodelete']
  return {
    words: ['cargo', 'rustc', '--quiet', '--release', ...where, '--example', name, '--', ...keepLoaded, ...flags],
    built: join(TARGET, host, 'release/examples', `lib${name.replaceAll('-', '_')}.${isMac ? 'dylib' : 'so'}`),
    tools: readFileSync(join(ROOT, 'native/Cargo.lock'), 'utf8').match(/(?<=name = "napi"\s+version = ")[^"]+/) ?? [],
  }
}

export function hasWasmTools() {
  const options = { env: WASM_ENV }
  if (['wasm-pack', 'wasm-bindgen'].some((tool) => ask([tool, '--version'], options) === null)) return false
  return existsSync(ask(['rustc', '--print', 'target-libdir', '--target', 'wasm32-unknown-unknown'], options) ?? '')
}

/** @param {string} crate */
function manifestOf(crate) {
  return join(ROOT, 'native/crates', crate, 'Cargo.toml')
}

/**
 * Renames into place, because writing over a binary crashes the processes that have it loaded.
 * @param {string} built
 * @param {string} output
 */
function publish(built, output) {
  const partial = `${output}.${process.pid}.partial`
  mkdirSync(dirname(output), { recursive: true })
  copyFileSync(built, partial)
  renameSync(partial, output)
}
