// What each runner makes of a fault in one file.
import { faultyOutcome } from './support/isomatrix.mjs'
import { ADDON, FAULTY, OURS, PEERS, runFault } from './support/runners.mjs'

/** @typedef {import('./support/runners.mjs').FaultRun} FaultRun */

/** A runner is told to give up after `timeoutMs`, and hangs if it has not ended `limitMs` after the fault. */
const LIMITS = { timeoutMs: 2000, limitMs: 5000 }

const GRANDCHILD = `require('node:child_process').spawn('sleep', ['60'], { detached: true, stdio: 'inherit' }).unref()`

/** Each fault, and the outcome that isomatrix must give it. */
const FAULTS = [
  { name: 'segfault', source: 'faults.segfault()', outcome: 'crashed' },
  { name: 'native deadlock', source: 'faults.deadlock()', outcome: 'deadlocked' },
  { name: 'native spin, SIGTERM ignored', source: 'faults.spin()', outcome: 'timed-out' },
  { name: 'native `_exit(0)` mid-test', source: 'faults.exitNow()', outcome: 'exited' },
  { name: 'detached grandchild', source: GRANDCHILD, outcome: 'leaked' },
  { name: 'segfault at exit', source: 'faults.segfaultAtExit()', outcome: 'crashed' },
]

/** @type {import('./support/figures.mjs').Section} */
export default async function faults({ smoke }) {
  const rows = []
  for (const { name, source, outcome } of smoke ? FAULTS.slice(0, 1) : FAULTS) {
    rows.push(await compare(name, outcome, source, LIMITS, describe))
  }
  const killed = { timeoutMs: 60_000, limitMs: 30_000, killRunner: true }
  return [
    ...rows,
    await compare('runner gets SIGKILL', 'clean', 'faults.spin()', killed, (run) =>
      run.hung ? 'hangs' : run.leftBehind > 0 ? 'orphans' : 'clean',
    ),
    await compare('native stack shown', 'yes', 'faults.segfault()', LIMITS, (run) =>
      run.output.includes(ADDON) ? 'yes' : 'no',
    ),
  ]
}

/**
 * @param {string} measure
 * @param {string} target
 * @param {string} source
 * @param {Parameters<typeof runFault>[2]} limits
 * @param {(run: FaultRun) => string} judge
 * @returns {Promise<import('./support/figures.mjs').Row>}
 */
async function compare(measure, target, source, limits, judge) {
  const figure = judge(await runFault(OURS, source, limits))
  /** @type {Record<string, string>} */
  const peers = {}
  for (const [name, runner] of Object.entries(PEERS)) peers[name] = judge(await runFault(runner, source, limits))
  return { measure, figure, target, met: figure === target, peers }
}

/** @param {FaultRun} run */
function describe(run) {
  if (run.hung) return 'hangs'
  return run.leftBehind > 0 ? `${describeEnd(run)}, left running` : describeEnd(run)
}

/** @param {FaultRun} run */
function describeEnd({ signal, exitCode, output, runFolder }) {
  if (signal !== 0) return 'runner dies'
  if (exitCode === 0) return 'exits 0'
  const blames = output.split('\n').some((line) => line.includes(FAULTY) && !/✓|^ok |^# Subtest/.test(line.trim()))
  return faultyOutcome(runFolder) ?? (blames ? 'fails, file named' : 'fails, file not named')
}
