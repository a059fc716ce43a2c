// Builds the binaries that go into the package. Unlike those of `npm run setup`, they run on other machines.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { CACHE } from '../lib/cache.mjs'
import { ask, run } from '../setup/commands.mjs'
import { CRATES, cratesFor, sourceHash } from '../setup/crates.mjs'
import { OLDEST_GLIBC, PLATFORMS } from '../setup/platforms.mjs'
import { hasStamp, writeStamp } from '../setup/stamps.mjs'
import { zigEnvironment } from './zig.mjs'

export const BINARIES = join(CACHE, 'binaries')

/**
 * The optional layers are left out: they need libraries that a user's machine may not have.
 * @param {string} platform
 */
export function packedCrates(platform) {
  return cratesFor(platform).filter((name) => CRATES[name]?.hasTools === undefined)
}

/**
 * Builds those of a platform's binaries that are stale, and returns their folder.
 * @param {string} platform
 * @param {string[]} [names] Only these crates.
 */
export function buildBinaries(platform, names = packedCrates(platform)) {
  const folder = join(BINARIES, platform)
  for (const [name, { file, build }] of Object.entries(CRATES).filter(([name]) => names.includes(name))) {
    const hash = sourceHash(name)
    if (existsSync(join(folder, file)) && hasStamp(folder, file, hash)) continue
    build(name, join(folder, file), targetOf(platform, name))
    writeStamp(folder, file, hash)
  }
  return folder
}

/**
 * @param {string} platform
 * @param {string} crate
 * @returns {import('../setup/rust.mjs').Target}
 */
function targetOf(platform, crate) {
  const triple = PLATFORMS[platform] ?? platform
  addRustTarget(crate === 'warden' ? triple.replace('-gnu', '-musl') : triple)
  if (!platform.startsWith('linux-')) {
    return { triple, cross: !platform.startsWith(process.platform), env: process.env }
  }
  // Zig links an unwinder of its own. A C++ exception that crossed the watcher's frames would be handed from one
  // unwinder to the other, and crash. Without unwinding panics, those frames have no handler to consult.
  const watcher = { CARGO_PROFILE_RELEASE_PANIC: 'abort', RUSTFLAGS: '-Cforce-unwind-tables=yes' }
  const env = { ...zigEnvironment(), ...(['watcher', 'heap'].includes(crate) ? watcher : {}) }
  return { triple: triple.replace('-gnu', `-gnu.${OLDEST_GLIBC}`), cross: true, env }
}

/** @param {string} triple */
function addRustTarget(triple) {
  const libraries = ask(['rustc', '--print', 'target-libdir', '--target', triple])
  if (!existsSync(libraries ?? '')) run(['rustup', 'target', 'add', triple])
}
