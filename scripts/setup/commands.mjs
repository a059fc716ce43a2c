// Uses only Node's own modules, because it runs before dependencies are installed.
import { spawnSync } from 'node:child_process'
import { ROOT } from './stamps.mjs'

/**
 * Runs a command in the package's folder, and throws if it fails. All its output goes to stderr, since stdout
 * belongs to whatever the set-up precedes, such as `npm pack --json`.
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} [env]
 */
export function run([program = '', ...args], env = process.env) {
  const { error, status, signal } = spawnSync(program, args, { cwd: ROOT, env, stdio: ['ignore', 2, 2] })
  if (error !== undefined) throw new Error(`${program} could not start: ${error.message}`)
  if (status !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${signal ?? `exit code ${status}`}`)
}

/**
 * What a command prints, or null if it is missing or fails.
 * @param {string[]} command
 * @param {{ env?: NodeJS.ProcessEnv, input?: string }} [options]
 * @returns {string | null}
 */
export function ask([program = '', ...args], options = {}) {
  const { status, stdout } = spawnSync(program, args, { cwd: ROOT, encoding: 'utf8', ...options })
  return status === 0 ? stdout.trim() : null
}
