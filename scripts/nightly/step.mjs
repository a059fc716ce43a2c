import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { fetchNode, NODE_MAJORS } from '../lib/node-versions.mjs'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
export const CLI = join(ROOT, 'dist/cli.js')

/** How long a step has to clean up and write its report once it is told to stop. */
const GRACE_MS = 30_000

/**
 * Runs a step until it ends or `signal` aborts. Throws if the command refuses how it was called.
 * @param {import('./plan.mjs').Step} step
 * @param {import('./options.mjs').Options & { out: string }} options
 * @param {AbortSignal} signal
 * @returns {Promise<import('./summary.mjs').Status>}
 */
export async function runStep({ name, kind, seed }, { out, shard, runtimes }, signal) {
  if (kind === 'suite') return runSuite(name, seed, out, signal)
  const record = join(out, name)
  const args = [CLI, 'run', '--reference', '--no-skips', '--out', record, '--shard', `${shard.index}/${shard.count}`]
  try {
    if (kind === 'runtimes') for (const path of runtimes ?? (await fetchNodes(signal))) args.push('--runtime', path)
  } catch (error) {
    console.error(/** @type {Error} */ (error).message)
    return 'failed'
  }
  const exitCode = await runNode(args, { ISOMATRIX_SEED: `${seed}` }, signal)
  if (exitCode === 2) throw new Error(`The step ${name} cannot run, for the reason above.`)
  if (exitCode === 0) return 'passed'
  return signal.aborted && !sawFailure(record) ? 'cut short' : 'failed'
}

/**
 * @param {string} name
 * @param {number} seed
 * @param {string} out
 * @param {AbortSignal} signal
 * @returns {Promise<import('./summary.mjs').Status>}
 */
async function runSuite(name, seed, out, signal) {
  const log = join(out, `${name}.failures.txt`)
  // Tests that fail later may do so only because they were stopped.
  let failedBeforeStop = false
  const onStop = () => {
    failedBeforeStop = existsSync(log)
  }
  signal.addEventListener('abort', onStop)
  const args = [
    ...[join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', `suites/nightly/${name}.test.ts`],
    '--config=suites/nightly/vitest.config.ts',
    ...['verbose', 'junit', './scripts/nightly/failure-log.mjs'].map((reporter) => `--reporter=${reporter}`),
    `--outputFile.junit=${join(out, `${name}.xml`)}`,
  ]
  const exitCode = await runNode(args, { ISOMATRIX_SEED: `${seed}`, NIGHTLY_FAILURE_LOG: log }, signal)
  signal.removeEventListener('abort', onStop)
  if (signal.aborted) return failedBeforeStop ? 'failed' : 'cut short'
  return exitCode === 0 ? 'passed' : 'failed'
}

/**
 * Whether any cell that finished was not as expected.
 * @param {string} record
 */
function sawFailure(record) {
  const file = join(record, 'result.json')
  /** @type {{ cells: { ok: boolean }[] }} */
  const { cells } = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : { cells: [] }
  return cells.some(({ ok }) => !ok)
}

/** @param {AbortSignal} signal */
async function fetchNodes(signal) {
  const paths = []
  for (const major of NODE_MAJORS) if (!signal.aborted) paths.push(await fetchNode(major))
  return paths
}

/**
 * Runs Node in a process group of its own, so that stopping it also reaches what it started, as Ctrl-C would.
 * @param {string[]} args
 * @param {Record<string, string>} env
 * @param {AbortSignal} signal
 */
async function runNode(args, env, signal) {
  if (signal.aborted) return undefined
  const child = execa(process.execPath, args, {
    cwd: ROOT,
    env,
    stdio: ['ignore', 'inherit', 'inherit'],
    detached: true,
    reject: false,
  })
  /** @param {NodeJS.Signals} name */
  const signalGroup = (name) => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, name)
    } catch {
      // All of it has ended already.
    }
  }
  const stop = () => {
    signalGroup('SIGINT')
    setTimeout(signalGroup, GRACE_MS, 'SIGKILL').unref()
  }
  signal.addEventListener('abort', stop)
  const { exitCode } = await child
  signal.removeEventListener('abort', stop)
  if (signal.aborted) signalGroup('SIGTERM')
  return exitCode
}
