// Builds the stale crates of native/ into dist/, for this machine. Give crate names to build only those.
import { existsSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { CRATES, cratesFor, sourceHash } from './setup/crates.mjs'
import { thisPlatform } from './setup/platforms.mjs'
import { MINIMUM_RUST, whyNoRust } from './setup/rust-version.mjs'
import { hasStamp, ROOT, writeStamp } from './setup/stamps.mjs'

const PLATFORM = thisPlatform()
const BINARIES = join(ROOT, 'dist/native', PLATFORM)

const wanted = process.argv.slice(2)
const unknown = wanted.find((crate) => !Object.hasOwn(CRATES, crate))
if (unknown !== undefined) {
  console.error(`Unknown crate "${unknown}". Crates: ${Object.keys(CRATES).join(', ')}.`)
  process.exit(2)
}

const stale = Object.entries(CRATES)
  .filter(([name]) => cratesFor(PLATFORM).includes(name) && (wanted.length === 0 || wanted.includes(name)))
  .filter(([name, { file }]) => !isFresh(name, join(BINARIES, file)))

const noRust = stale.length > 0 ? whyNoRust() : null
if (noRust !== null) {
  console.error(
    existsSync(BINARIES)
      ? `${noRust}, so the native binaries stay as they are, and some are missing or out of date.`
      : `${noRust}, so only the js layer and the portable modes will run.`,
    `For the rest, install Rust ${MINIMUM_RUST} or later (https://rustup.rs) and run \`npm run setup\`.`,
  )
} else {
  for (const [name, crate] of stale) update(name, crate)
}

/**
 * @param {string} name
 * @param {import('./setup/crates.mjs').Crate} crate
 */
function update(name, { file, build, hasTools }) {
  const output = join(BINARIES, file)
  try {
    if (hasTools?.() === false) throw new Error(`its tools are missing. Run scripts/install-layers.sh ${name}`)
    build(name, output)
    writeStamp(dirname(output), basename(output), sourceHash(name))
  } catch (error) {
    // Tests must not pass on a binary that was built from other code.
    rmSync(output, { force: true })
    const optional = hasTools !== undefined
    const what = optional ? `Going on without the ${name} layer` : `Could not build ${name}`
    console.error(`${what}: ${/** @type {Error} */ (error).message}`)
    if (!optional || wanted.includes(name)) process.exitCode = 1
  }
}

/**
 * @param {string} name
 * @param {string} output
 */
function isFresh(name, output) {
  return existsSync(output) && hasStamp(dirname(output), basename(output), sourceHash(name))
}
