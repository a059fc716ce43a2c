// Whether the installed Rust can build the crates.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask } from './commands.mjs'
import { ROOT } from './stamps.mjs'

export const MINIMUM_RUST =
  /^rust-version = "(.+)"/m.exec(readFileSync(join(ROOT, 'native/Cargo.toml'), 'utf8'))?.[1] ?? ''

/**
 * What is wrong with this machine's Rust, as the start of a sentence, or null if it will do.
 * @returns {string | null}
 */
export function whyNoRust() {
  // Cargo obeys RUSTC, and the two may come from different places.
  for (const program of ['cargo', process.env.RUSTC || 'rustc']) {
    const answer = ask([program, '--version'])
    if (answer === null) return 'Rust is not installed'
    const version = /\d+\.\d+\.\d+/.exec(answer)?.[0]
    if (version && version.localeCompare(MINIMUM_RUST, 'en', { numeric: true }) < 0) return `Rust ${version} is too old`
  }
  return null
}
