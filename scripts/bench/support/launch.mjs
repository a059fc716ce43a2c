// Runs one command under reaper.c, and leaves nothing of it behind.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { folderWith, WORKSPACE } from './workspace.mjs'

/**
 * @typedef {object} Run
 * @property {number} exitCode -1 after a signal.
 * @property {number} signal 0 if none.
 * @property {number} wallMs
 * @property {number} cpuMs Of the command and every process that it started.
 * @property {number} peakBytes The resident memory of the largest of the command and the processes it waited for.
 * @property {boolean} hung Whether it had to be killed at `limitMs`.
 * @property {number} leftBehind Its processes that still ran a while after it ended.
 * @property {number | null} seenMs When `watchFor` first showed on stderr.
 * @property {string} stdout
 * @property {string} stderr
 *
 * @typedef {object} LaunchOptions
 * @property {string} [cwd]
 * @property {number} [limitMs]
 * @property {() => boolean} [isReady] Polled. `limitMs` starts once it is true.
 * @property {string} [watchFor]
 * @property {boolean} [killWhenReady] The command's own process, and no other, then gets SIGKILL.
 */

const REAPER = compiled('reaper')
const GRACE_MS = 1500
const READY_WITHIN_MS = 60_000
const POLL_MS = 50

/**
 * Builds a C program of this folder.
 * @param {string} name
 */
export function compiled(name) {
  const program = join(WORKSPACE, name)
  execFileSync(process.env.CC ?? 'cc', ['-O1', fileURLToPath(new URL(`${name}.c`, import.meta.url)), '-o', program])
  return program
}

/** @type {Set<number>} */
const reapers = new Set()
process.prependListener('exit', () => {
  for (const pid of reapers) while (killDescendants(pid) > 0);
})

/**
 * @param {string[]} command
 * @param {LaunchOptions} options
 * @returns {Promise<Run>}
 */
export async function launch(command, { cwd = WORKSPACE, limitMs = 1_800_000, isReady, killWhenReady, watchFor } = {}) {
  const scratch = folderWith()
  // Files, not pipes: reading a pipe would take a share of the cores from what is measured.
  const outputs = ['stdout', 'stderr'].map((name) => openSync(join(scratch, name), 'w'))
  const env = { ...process.env, TMPDIR: scratch }
  const reaper = spawn(REAPER, command, { cwd, env, detached: true, stdio: ['ignore', ...outputs, 'pipe'] })
  outputs.forEach(closeSync)
  const closed = once(reaper, 'close')
  const root = /** @type {number} */ (reaper.pid)
  reapers.add(root)

  const lines = createInterface(/** @type {NodeJS.ReadableStream} */ (reaper.stdio[3]))[Symbol.asyncIterator]()
  const next = async () => JSON.parse((await lines.next()).value)
  const { pid } = await next()
  const ending = next()
  const seen = watchFor === undefined ? null : timeUntil(watchFor, join(scratch, 'stderr'), ending)
  for (let waitedMs = 0; isReady?.() === false && waitedMs < READY_WITHIN_MS; waitedMs += POLL_MS) {
    if (await settlesWithin(ending, POLL_MS)) break
  }
  if (killWhenReady && descendantsOf(root).includes(pid)) kill(pid)
  const hung = !(await settlesWithin(ending, limitMs))

  const leftBehind = hung || (await settlesWithin(closed, GRACE_MS)) ? 0 : descendantsOf(root).length
  while (reaper.exitCode === null && killDescendants(root) > 0) await setTimeout(20)
  await closed
  reapers.delete(root)
  const [stdout, stderr] = ['stdout', 'stderr'].map((name) => readFileSync(join(scratch, name), 'utf8'))
  return { ...(await ending), ...(await next()), hung, leftBehind, seenMs: await seen, stdout, stderr }
}

/**
 * Like `launch`, for a command whose time means nothing unless it succeeded.
 * @param {string[]} command
 * @param {LaunchOptions} [options]
 */
export async function succeed(command, options) {
  const run = await launch(command, options)
  if (run.exitCode === 0) return run
  const output = `${run.stdout}${run.stderr}`.slice(-2000)
  throw new Error(`${command.slice(0, 6).join(' ')} ended with code ${run.exitCode}, signal ${run.signal}:\n${output}`)
}

/**
 * @param {string} text
 * @param {string} file
 * @param {Promise<unknown>} ending
 */
async function timeUntil(text, file, ending) {
  const start = performance.now()
  for (let hasEnded = false; !hasEnded; ) {
    hasEnded = await settlesWithin(ending, POLL_MS)
    if (readFileSync(file, 'utf8').includes(text)) return performance.now() - start
  }
  return null
}

/**
 * @param {Promise<unknown>} promise
 * @param {number} ms
 */
function settlesWithin(promise, ms) {
  return Promise.race([promise.then(() => true), setTimeout(ms, false, { ref: false })])
}

/** @param {number} root */
function killDescendants(root) {
  const pids = descendantsOf(root)
  pids.forEach(kill)
  return pids.length
}

/** @param {number} pid */
function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL')
  } catch {
    // It has just ended by itself.
  }
}

/** @param {number} root */
function descendantsOf(root) {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger)
  const parents = new Map(pids.map((pid) => [pid, parentOf(pid)]))
  const family = [root]
  for (const member of family) family.push(...pids.filter((pid) => parents.get(pid) === member))
  return family.slice(1)
}

/** @param {number} pid */
function parentOf(pid) {
  try {
    return Number(/^PPid:\s+(\d+)$/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])
  } catch {
    return null
  }
}
