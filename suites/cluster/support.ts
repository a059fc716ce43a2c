import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { expect, onTestFinished } from 'vitest'
import { ONE_CALL } from '../e2e/run/scale/support.js'
import { isomatrix, project, ROOT } from '../support/cli.js'

const folder = process.env.TEST_CLUSTER
// These tests cancel jobs and stop the controller, which must never happen on a cluster of someone's own.
if (!folder || process.env.SLURM_CONF !== join(folder, 'slurm.conf')) {
  throw new Error('These tests need the test cluster. Run them with: npm run test:cluster')
}

export const EXECUTORS = ['slurm', 'pbs']

export const cluster = (command) => execa('bash', [join(ROOT, 'scripts/test-cluster.sh'), command, folder])

export const until = (read) => expect.poll(read, { timeout: 120_000, interval: 100 })

/** The ids of the jobs that wait or run. */
export async function queued() {
  return (await execa('squeue', ['--noheader', '--states=PENDING,RUNNING', '--format=%i'], { lines: true })).stdout
}

const workload = (name) => `
  import { appendFileSync, existsSync, readFileSync } from 'node:fs'
  import { setTimeout as sleep } from 'node:timers/promises'
  export default async () => {
    appendFileSync('calls', '${name}')
    const number = readFileSync('calls', 'utf8').length
    while (existsSync('hold') && number >= Number(readFileSync('hold', 'utf8'))) await sleep(50)
  }`

/**
 * A project whose workloads a, b and c run in turn, in one job. Each trial notes its name in `calls()`.
 * From the `heldFrom`th trial on, they wait for `release()`.
 */
export function heldProject(executor, heldFrom = 2, env = {}) {
  const cwd = project({ 'a.mjs': workload('a'), 'b.mjs': workload('b'), 'c.mjs': workload('c'), hold: `${heldFrom}` })
  const read = (name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8') : '')
  const calls = () => read('calls')
  const events = () => read('run/events.jsonl')
  return {
    cwd,
    calls,
    events,
    release: (nextHeld = 1000) => {
      writeFileSync(join(cwd, 'hold.new'), `${nextHeld}`)
      renameSync(join(cwd, 'hold.new'), join(cwd, 'hold'))
    },
    /** What jobs have sent, and no runner has read. */
    unread: () => globSync('run/cluster/*/*/[0-9]*.json', { cwd }).map(read).join(),
    result: () => JSON.parse(read('run/result.json')),
    start(...flags) {
      const args = ['run', '*.mjs', ...ONE_CALL, '--jobs=1', '--timeout=5m', '--executor', executor, '--out=run']
      const runner = isomatrix([...args, ...flags], { cwd, env: { ISOMATRIX_VIEW: 'off', ...env } })
      onTestFinished(() => runner.kill('SIGINT') && runner.then(() => {}))
      return runner
    },
    /** Waits until a trial is held, and the runner has recorded all before it. */
    async held() {
      await until(() => [calls().length, events().split('"trial-end"').length]).toEqual([heldFrom, heldFrom])
    },
  }
}

export const outcomesOf = ({ cells }) => cells.map(({ outcome }) => outcome)
