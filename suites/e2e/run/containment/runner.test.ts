// What happens to the cells when the runner, or the machine under it, is in trouble.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished, test, vi } from 'vitest'
import { CLI, cleanEnv, isomatrix, project } from '../../../support/cli.js'
import { asUser, FAULTS_ADDON, HEALTHY, runSource, runUnder, SMALL, sandbox } from '../../../support/containment.js'

const LONG_WAIT = { timeout: 120_000 }

/** Starts a run whose first cell passes, and whose second leaves a daemon and spins deaf to SIGTERM. */
async function startStuckRun(box) {
  const ready = join(project(), 'ready')
  const cwd = project({
    'a.cjs': 'module.exports = () => {}',
    'b.cjs': `const faults = require(${FAULTS_ADDON})
      module.exports = () => { faults.daemonize(); require('node:fs').writeFileSync(${JSON.stringify(ready)}, ''); faults.spin() }`,
  })
  const runner = isomatrix(['run', 'a.cjs', 'b.cjs', '--mode', 'fork', ...SMALL, '--jobs', '1', '--out', 'out'], {
    cwd,
    env: box.env,
    detached: true,
  })
  await vi.waitUntil(() => existsSync(ready), LONG_WAIT)
  expect(box.processes().length).toBeGreaterThan(4)
  return { cwd, runner }
}

test.for([
  ['SIGINT', 130],
  ['SIGTERM', 143],
])('%s ends the cells, and keeps the results so far', async ([signal, code]) => {
  const box = sandbox()
  const bystander = execa('sleep', ['300'], { reject: false })
  onTestFinished(() => bystander.kill())
  const { cwd, runner } = await startStuckRun(box)
  process.kill(-runner.pid, signal)
  expect(await runner).toMatchObject({ exitCode: code, stdout: expect.stringContaining('passed') })
  expect(JSON.parse(readFileSync(join(cwd, 'out/result.json'), 'utf8'))).toMatchObject({
    complete: false,
    ok: false,
    cells: [{ workload: 'a' }],
  })
  expect([box.processes(), box.files()]).toEqual([[], []])
  expect(bystander.signalCode).toBeNull()
})

test("SIGKILL of the runner's whole group leaves no process and no folder", async () => {
  const box = sandbox()
  const { runner } = await startStuckRun(box)
  process.kill(-runner.pid, 'SIGKILL')
  await runner
  await expect.poll(() => [box.processes(), box.files()], LONG_WAIT).toEqual([[], []])
})

test('a cell that kills its supervisor is a harness error, and dies with it', async () => {
  const box = sandbox()
  const source = `module.exports = () => { const faults = require(${FAULTS_ADDON}); faults.daemonize(); process.kill(process.ppid, 'SIGKILL'); faults.spin() }`
  const { byMode, exitCode } = await runSource(source, ['--mode', 'serial', ...SMALL], { env: box.env })
  expect([byMode.serial.outcome, exitCode]).toEqual(['harness-error', 4])
  await expect.poll(box.processes, LONG_WAIT).toEqual([])
})

test('a workload may end its own children, but not lose one to a crash', async () => {
  const source = (signal) =>
    `module.exports = () => void require('node:child_process').spawnSync('sh', ['-c', 'kill -${signal} $$'])`
  expect((await runSource(source('KILL'), ['--mode', 'serial', ...SMALL])).byMode.serial.outcome).toBe('passed')
  expect((await runSource(source('SEGV'), ['--mode', 'serial', ...SMALL])).byMode.serial).toMatchObject({
    outcome: 'crashed',
    signal: 'SIGSEGV',
  })
})

test('core dumps are off unless asked for', async () => {
  const cwd = project({
    'w.cjs': `module.exports = () => console.log(/core file size +(\\w+) +(\\w+)/.exec(require('node:fs').readFileSync('/proc/self/limits', 'utf8')).slice(1).join())`,
  })
  const limits = async (...flags) => {
    const command = [
      '-c',
      'ulimit -c "$(ulimit -Hc)"; exec "$@"',
      'sh',
      process.execPath,
      CLI,
      'run',
      'w.cjs',
      '--mode',
      'serial',
      ...SMALL,
    ]
    const { stdout } = await execa('sh', [...command, '--reporter', 'json', ...flags], {
      cwd,
      env: cleanEnv(),
      extendEnv: false,
    })
    return JSON.parse(stdout).cells[0].stdout.split('\n')[0].split(',')
  }
  const [soft, hard] = await limits()
  // 1 byte is how the kernel is told not to pipe a dump to a crash reporter.
  expect(soft).toBe(readFileSync('/proc/sys/kernel/core_pattern', 'utf8').startsWith('|') && hard !== '0' ? '1' : '0')
  expect(await limits('--core-dumps')).toEqual([hard, hard])
})

test('a full disk is a harness error', async ({ skip }) => {
  skip((await execa('unshare', ['-rm', 'true'], { reject: false })).failed, 'user namespaces are not allowed here')
  const cwd = project({
    'small/.keep': '',
    'w.cjs': `module.exports = ({ tmpDir }) => require('node:fs').writeFileSync(tmpDir + '/big', Buffer.alloc(1 << 20))`,
  })
  for (const size of ['4k', '256k']) {
    const mount = `mount -t tmpfs -o size=${size} none small && echo x > small/used && TMPDIR=$PWD/small exec "$@"`
    const { exitCode, cells } = await runUnder(
      ['unshare', '-rm', 'sh', '-c', mount, 'sh'],
      ['w.cjs', '--mode', 'threads', ...SMALL],
      cwd,
    )
    expect([exitCode, cells[0]]).toMatchObject([
      4,
      { outcome: 'harness-error', ok: false, message: expect.stringMatching(/full|ENOSPC/) },
    ])
  }
})

test('too few descriptors is a harness error', async () => {
  const { exitCode, cells } = await runUnder(
    ['prlimit', '--nofile=64'],
    [HEALTHY, '--mode', 'threads,fork', '--workers', '56', '--no-compare', '--jobs', '1'],
  )
  expect([exitCode, cells.map(({ outcome }) => outcome)]).toEqual([4, ['harness-error', 'harness-error']])
})

test('a refused fork is a harness error', async () => {
  const flags = [HEALTHY, '--mode', 'os-fork,spawn', '--workers', '48', '--no-compare', '--jobs', '1']
  const { exitCode, cells } = await runUnder([...asUser, 'prlimit', '--nproc=40'], flags)
  expect([exitCode, cells.map(({ outcome }) => outcome)]).toEqual([4, ['harness-error', 'harness-error']])
})

test('stacks, deadlocks and clean-up need no root', async () => {
  const cwd = project({
    'a.cjs': `module.exports = require(${FAULTS_ADDON}).segfault`,
    'b.cjs': `module.exports = require(${FAULTS_ADDON}).deadlock`,
    'c.cjs': `module.exports = require(${FAULTS_ADDON}).daemonize`,
  })
  const { cells } = await runUnder(asUser, ['a.cjs', 'b.cjs', 'c.cjs', '--mode', 'threads', ...SMALL], cwd)
  expect(cells.map(({ outcome, stacks }) => [outcome, stacks.length > 0])).toEqual([
    ['crashed', true],
    ['deadlocked', true],
    ['leaked', false],
  ])
})
