// Whose fault it is when the machine refuses something, and what a pause of the whole run costs.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { isomatrix, project } from '../../../support/cli.js'
import { asUser, FAULTS_ADDON, HEALTHY, runSource, runUnder } from '../../../support/containment.js'
import { letCellsWrite } from '../../../support/view.js'

const ONE = ['--workers', '1', '--iterations', '1', '--no-compare', '--jobs', '1']
const verdicts = (cells) => cells.map(({ outcome, message }) => `${outcome}: ${message}`)

test('at the limit on processes, a refusal is a harness error and a crash is still a crash', async () => {
  // The children take every process that is left, and end with their parent.
  const atLimit = (action) => `module.exports = async () => {
    const faults = require(${FAULTS_ADDON})
    const { spawn, execFileSync } = require('node:child_process')
    while (spawn('cat', { stdio: ['pipe', 'ignore', 'ignore'] }).on('error', () => {}).pid);
    ${action}
  }`
  const cwd = project({
    'a.cjs': atLimit(`await require('node:fs').promises.stat('/')`),
    'b.cjs': atLimit(`try { execFileSync('true') } catch (error) { setImmediate(() => { throw error }) }`),
    'c.cjs': atLimit('process.abort()'),
    'd.cjs': atLimit('faults.segfault()'),
  })
  const flags = ['a.cjs', 'b.cjs', 'c.cjs', 'd.cjs', '--mode', 'serial', ...ONE]
  const { cells } = await runUnder([...asUser, 'prlimit', '--nproc=40'], flags, cwd)
  expect(verdicts(cells)).toEqual([
    expect.stringMatching(/^harness-error: The machine refused a new thread.*ulimit -u/),
    expect.stringMatching(/^harness-error: .*spawnSync true EAGAIN/),
    expect.stringMatching(/^crashed: SIGABRT/),
    expect.stringMatching(/^crashed: SIGSEGV/),
  ])
})

test('too little address space for the workers is a harness error', async () => {
  const flags = [HEALTHY, '--mode', 'threads', '--workers', '32', '--no-compare']
  const { cells, exitCode } = await runUnder(['prlimit', '--as=2500000000'], flags)
  expect([exitCode, cells[0].outcome]).toEqual([4, 'harness-error'])
})

test('under a limit on data, only meeting that limit is a harness error', async () => {
  const cwd = project({
    'a.cjs': 'module.exports = () => { for (const kept = []; ; ) kept.push(new Array(1 << 20).fill(0.5)) }',
    'b.cjs': 'module.exports = () => process.abort()',
  })
  const { cells } = await runUnder(['prlimit', '--data=300000000'], ['a.cjs', 'b.cjs', '--mode', 'serial', ...ONE], cwd)
  expect(verdicts(cells)).toEqual([
    expect.stringMatching(/^harness-error: .*ulimit -d/),
    expect.stringMatching(/^crashed: SIGABRT/),
  ])
})

test('a workload that uses up the descriptors has failed', async () => {
  const cwd = project({ 'w.cjs': `module.exports = () => void require('node:fs').openSync('/dev/null')` })
  const flags = ['w.cjs', '--mode', 'serial,threads,fork', '--workers', '2', '--iterations', '200']
  const { cells, exitCode } = await runUnder(['prlimit', '--nofile=128'], flags, cwd)
  expect([exitCode, verdicts(cells)]).toEqual([1, Array(3).fill(expect.stringMatching(/^failed: .*EMFILE/))])
})

test('time for which the whole run is suspended counts towards no timeout', async () => {
  letCellsWrite()
  const cwd = project({
    'w.cjs': `const fs = require('node:fs')
      module.exports = async () => {
        fs.writeFileSync('pid.tmp', String(process.pid))
        fs.renameSync('pid.tmp', 'pid')
        while (!fs.existsSync('resumed')) await new Promise((resolve) => setTimeout(resolve, 20))
        // Long enough for the supervisor to look again.
        await new Promise((resolve) => setTimeout(resolve, 400))
      }`,
  })
  const limits = ['--timeout', '6s', '--idle-timeout', '4s']
  const run = isomatrix(['run', 'w.cjs', '--mode', 'serial', ...ONE, ...limits, '--reporter', 'json'], { cwd })
  await vi.waitUntil(() => existsSync(join(cwd, 'pid')), { timeout: 120_000 })
  const pids = [run.pid, Number(readFileSync(join(cwd, 'pid'), 'utf8'))]
  for (const pid of pids) process.kill(pid, 'SIGSTOP')
  await sleep(6200)
  writeFileSync(join(cwd, 'resumed'), '')
  for (const pid of pids) process.kill(pid, 'SIGCONT')
  expect(JSON.parse((await run).stdout).cells[0]).toMatchObject({ outcome: 'passed', message: null })
})

test('when the exit of exit-busy drags on, all but two workers stop calling', async () => {
  // This exit lasts until the calls of worker 2 have ceased, and then sees whether those of worker 0 go on.
  const source = `const fs = require('node:fs')
    module.exports = async ({ worker, tmpDir }) => {
      fs.appendFileSync(tmpDir + '/' + worker, '.')
      await new Promise((resolve) => setTimeout(resolve, 5))
    }`
  const slowExit = `if (require('node:worker_threads').isMainThread && process.argv[1].endsWith('main.cjs')) process.on('exit', () => {
    const calls = (worker) => require('node:fs').statSync(process.env.TMPDIR + '/' + worker).size
    for (let before; before !== calls(2); ) {
      before = calls(2)
      for (const goal = calls(0) + 100; calls(0) < goal; ) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)
    }
  })`
  const env = { NODE_OPTIONS: `--require ${project({ 'exit.cjs': slowExit })}/exit.cjs` }
  const flags = ['--mode', 'exit-busy', '--no-compare', '--workers', '3', '--repeat', '1', '--timeout', '30s']
  expect((await runSource(source, flags, { env })).byMode['exit-busy']).toMatchObject({ outcome: 'passed' })
})
