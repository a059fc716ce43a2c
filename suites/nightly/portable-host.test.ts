// The containment suite's faults again, without the warden. What needs the warden to be seen is left out.
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { withoutBinaries } from '../e2e/run/portable/support.js'
import { isomatrix, isomatrixJson, project } from '../support/cli.js'
import { FAULTS_ADDON, fault, HEALTHY, runSource, SMALL, sandbox } from '../support/containment.js'

const LONG_WAIT = { timeout: 120_000 }
const MODES = ['threads', 'fork']
const crashed = (signal) => ({ outcome: 'crashed', signal })

test.for([
  [
    'crashes and early exits',
    [],
    {
      segfault: crashed('SIGSEGV'),
      'thread-segfault': crashed('SIGSEGV'),
      'stack-overflow': crashed('SIGSEGV'),
      'exit-segfault': crashed('SIGSEGV'),
      abort: crashed('SIGABRT'),
      'native-exit': { outcome: 'exited' },
      garbage: { outcome: 'failed' },
      'flood-text': { outcome: 'passed', stdout: expect.stringContaining('bytes cut') },
    },
  ],
  [
    'deadlocks, and what outlives the calls',
    ['--timeout', '1h'],
    {
      'native-deadlock': { outcome: 'deadlocked' },
      'never-settles': { outcome: 'deadlocked' },
      'open-handle': { outcome: 'lingered' },
    },
  ],
  [
    'work that never ends',
    ['--idle-timeout', '3s'],
    { spin: { outcome: 'timed-out' }, sigstop: { outcome: 'timed-out' } },
  ],
  ['memory', ['--max-memory', '400M'], { 'native-growth': { outcome: 'out-of-memory' } }],
])('%s', async ([, flags, wanted]) => {
  const box = sandbox()
  const words = ['run', ...Object.keys(wanted).map(fault), HEALTHY, '--mode', MODES.join(), ...SMALL, '--jobs', '4']
  const { cells } = await isomatrixJson([...words, ...flags], { cli: withoutBinaries(), env: box.env })
  for (const mode of MODES) {
    for (const [name, facts] of Object.entries({ ...wanted, healthy: { outcome: 'passed' } }))
      expect.soft(cells[`default/${mode}/${name}`], `${mode}/${name}`).toMatchObject(facts)
  }
  expect([box.processes(), box.files()]).toEqual([[], []])
})

test.for(MODES)('growth while the runner takes no sample is seen in %s', async (mode) => {
  const box = sandbox()
  const [ready, go, done] = ['ready', 'go', 'done'].map((name) => join(project(), name))
  const source = `const fs = require('node:fs')
    module.exports = async () => {
      fs.writeFileSync(${JSON.stringify(ready)}, '')
      while (!fs.existsSync(${JSON.stringify(go)})) await new Promise((done) => setTimeout(done, 10))
      for (let step = 0; step < 16; step++) require(${FAULTS_ADDON}).grow()
      fs.writeFileSync(${JSON.stringify(done)}, String(process.pid))
    }`
  const flags = ['--mode', mode, '--workers', '1', '--iterations', '1', '--no-compare', '--max-memory', '400M']
  const options = { cwd: project({ 'w.cjs': source }), cli: withoutBinaries(), env: box.env }
  const runner = isomatrix(['run', 'w.cjs', ...flags, '--reporter', 'json'], options)
  await vi.waitUntil(() => existsSync(ready), LONG_WAIT)
  runner.kill('SIGSTOP')
  writeFileSync(go, '')
  await vi.waitUntil(() => existsSync(done) && !existsSync(`/proc/${readFileSync(done, 'utf8')}`), LONG_WAIT)
  runner.kill('SIGCONT')
  expect(JSON.parse((await runner).stdout).cells[0].outcome).toBe('out-of-memory')
})

test('a process that stays in the group is a leak, and is ended', async () => {
  const box = sandbox()
  const source =
    "module.exports = () => require('node:child_process').spawn('sleep', ['300'], { stdio: 'ignore' }).unref()"
  const { byMode } = await runSource(source, ['--mode', 'serial', ...SMALL], { cli: withoutBinaries(), env: box.env })
  expect([byMode.serial.outcome, box.processes()]).toEqual(['leaked', []])
})

test.for(['SIGINT', 'SIGKILL'])("%s to the runner's group leaves no process and no folder", async (signal) => {
  const box = sandbox()
  const ready = join(project(), 'ready')
  const cwd = project({
    'w.cjs': `module.exports = () => { require('node:fs').writeFileSync(${JSON.stringify(ready)}, ''); require(${FAULTS_ADDON}).spin() }`,
  })
  const options = { cwd, cli: withoutBinaries(), env: box.env, detached: true }
  const runner = isomatrix(['run', 'w.cjs', '--mode', 'fork', ...SMALL], options)
  await vi.waitUntil(() => existsSync(ready), LONG_WAIT)
  expect(box.processes().length).toBeGreaterThan(3)
  process.kill(-runner.pid, signal)
  await runner
  await expect.poll(() => [box.processes(), box.files()], LONG_WAIT).toEqual([[], []])
})

test('a cell that kills its keeper is a harness error, and dies with it', async () => {
  const box = sandbox()
  const source = `module.exports = () => { process.kill(process.ppid, 'SIGKILL'); require(${FAULTS_ADDON}).spin() }`
  const { byMode, exitCode } = await runSource(source, ['--mode', 'serial', ...SMALL], {
    cli: withoutBinaries(),
    env: box.env,
  })
  expect([byMode.serial.outcome, exitCode]).toEqual(['harness-error', 4])
  await expect.poll(box.processes, LONG_WAIT).toEqual([])
})
