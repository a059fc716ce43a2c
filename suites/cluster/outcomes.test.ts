import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { beforeAll, describe, expect, test } from 'vitest'
import { referenceConfig } from '../../harness/reference/matrix.js'
import { ONE_CALL, PASSES, verdictOf } from '../e2e/run/scale/support.js'
import { isomatrix, isomatrixJson, project, ROOT } from '../support/cli.js'
import { docExamples } from '../support/docs.js'
import { EXECUTORS, queued } from './support.js'

// Slurm replaces an account that its database does not know with the user's default.
beforeAll(async () => {
  await execa('sacctmgr', ['--immediate', 'add', 'account', 'physics'])
  await execa('sacctmgr', ['--immediate', 'add', 'user', 'root', 'account=physics'])
})

test('the cluster listens on loopback only', async () => {
  const { stdout } = await execa('ss', ['-Htulpn'], { lines: true })
  const pids = ['slurmctld', 'slurmd', 'slurmdbd', 'mariadbd', 'munged'].map((name) =>
    readFileSync(`${process.env.TEST_CLUSTER}/${name}.pid`, 'utf8'),
  )
  const ours = stdout.filter((line) => pids.some((pid) => line.includes(`pid=${pid.trim()},`)))
  expect(ours.map((line) => line.split(/\s+/)[4].replace(/:\d+$/, ''))).toEqual(Array(3).fill('127.0.0.1'))
})

test('both executors give the verdicts of a local run, aborts and a deadlock included', async () => {
  const config = {
    backends: { native: referenceConfig().backends.native },
    modes: ['threads', 'fork-after-parallel', 'random'],
    workloads: [join(ROOT, 'dist/reference/loop.cjs')],
    workers: 2,
    iterations: 2,
    seed: 11,
  }
  const cwd = project({
    'reference.json': JSON.stringify(config, (_, value) => (value instanceof RegExp ? value.source : value)),
    'stuck.mjs': 'export default () => { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) }',
    'saves.mjs': `import { writeFileSync } from 'node:fs'
      export default (ctx) => { ctx.metric('drawn', ctx.random()); writeFileSync(ctx.artifactDir + '/note', 'kept') }`,
  })
  async function runOn(executor) {
    const run = (...args) => isomatrixJson(['run', ...args, '--executor', executor], { cwd })
    const runs = await Promise.all([
      run('--config=reference.json', '--batch-time=1ms', `--out=${executor}-reference`),
      run('*.mjs', '--mode=threads', '--workers=1', '--iterations=1', '--no-compare', `--out=${executor}`),
    ])
    const cells = runs.flatMap(({ result }) => result.cells)
    const diagnostics = cells.map(({ stacks, stderr }) => [stacks.length > 0, stderr.includes('fork')])
    return { exitCodes: runs.map(({ exitCode }) => exitCode), cells: cells.map(verdictOf), diagnostics }
  }
  const local = await runOn('local')
  expect(local.exitCodes).toEqual([0, 1])
  expect(local.cells).toContainEqual(expect.objectContaining({ ok: true, outcome: 'crashed', signal: 'SIGABRT' }))
  expect(local.cells).toContainEqual(expect.objectContaining({ ok: false, outcome: 'deadlocked' }))
  for (const executor of EXECUTORS) {
    expect(await runOn(executor), executor).toEqual(local)
    expect(readFileSync(join(cwd, executor, 'artifacts/default/threads/saves/0/note'), 'utf8')).toBe('kept')
    const [submission] = readdirSync(join(cwd, `${executor}-reference/cluster`))
    const logs = readdirSync(join(cwd, `${executor}-reference/cluster`, submission)).filter((name) =>
      name.endsWith('.log'),
    )
    expect(logs).toHaveLength(3)
  }
})

test('the command in clusters.md works', async () => {
  const examples = docExamples('clusters')
  const args = examples['slurm.sh'].trim().split(' ').slice(2)
  const { exitCode, result } = await isomatrixJson([...args, '--mode=serial'], { cwd: project(examples) })
  expect([exitCode, result.notices]).toEqual([0, [expect.stringMatching(/^Submitted job \d+_0\.$/)]])
})

describe.each(EXECUTORS)('%s', (executor) => {
  const TEXT = 'it\'s "a" $(touch ran) `touch ran`; 100%j \\ é'

  test('spaces, quotes and $(…) in paths and names stay text', async () => {
    const root = project()
    const cwd = join(root, TEXT.replace('\\', ''))
    mkdirSync(cwd)
    const config = { workloads: { [TEXT]: 'sees $(it).mjs' }, backends: { [TEXT]: { env: { SEEN: TEXT } } } }
    writeFileSync(join(cwd, 'isomatrix.config.json'), JSON.stringify(config))
    writeFileSync(join(cwd, 'sees $(it).mjs'), 'export default () => console.log(process.env.SEEN + process.cwd())')
    const { result } = await isomatrixJson(['run', ...ONE_CALL, '--executor', executor, '--out', TEXT], { cwd })
    expect(result.cells).toMatchObject([{ id: `${TEXT}/serial/${TEXT}`, outcome: 'passed', stdout: `${TEXT}${cwd}\n` }])
    expect(readdirSync(root, { recursive: true }).filter((path) => /(^|\/)ran$/.test(path))).toEqual([])
  })

  test("a job gets the cores and memory that its cells need, and the user's arguments", async () => {
    const cwd = project({
      'a.mjs': `export default () => console.log(...['CPUS_ON_NODE', 'MEM_PER_NODE', 'JOB_ACCOUNT'].map((name) => process.env['SLURM_' + name]))`,
    })
    const flags = ['--jobs=1', '--cores=1-2', '--max-memory=1G', '--executor-arg=-A', '--executor-arg=physics']
    const { result } = await isomatrixJson(['run', 'a.mjs', ...ONE_CALL, '--executor', executor, ...flags], { cwd })
    expect(result.cells[0].stdout).toBe(`1 ${1024 + 2 * 192} physics\n`)
  })

  test("a refused submission shows the scheduler's message", async () => {
    const flags = [
      '--executor',
      executor,
      `--executor-arg=${executor === 'pbs' ? '-q' : '-p'}`,
      '--executor-arg=nowhere',
    ]
    const { exitCode, all } = await isomatrix(['run', 'a.mjs', ...flags], {
      cwd: project({ 'a.mjs': PASSES }),
      all: true,
    })
    expect([exitCode, all]).toEqual([4, expect.stringContaining('invalid partition specified: nowhere')])
  })
})

test('nothing is submitted if the jobs cannot be written to the run folder', async () => {
  const cwd = project({ 'a.mjs': PASSES })
  const run = ['run', 'a.mjs', ...ONE_CALL, '--out=run']
  await isomatrix([...run, '--executor=slurm', '--executor-arg=--partition=nowhere'], { cwd })
  // Permissions do not stop root, which these tests run as.
  await execa('rm', ['-r', 'run/cluster'], { cwd })
  writeFileSync(join(cwd, 'run/cluster'), '')
  const { exitCode, all } = await isomatrix([...run, '--executor=slurm', '--resume'], { cwd, all: true })
  expect([exitCode, all]).toEqual([4, expect.stringContaining('Could not record the run in')])
  expect([await queued(), existsSync(join(cwd, 'run/artifacts'))]).toEqual([[], false])
})

test.each(EXECUTORS)('%s runs commands on each backend, and asserts what they load', async (executor) => {
  const config = {
    commands: { unit: ['node', '-e', 'process.exit(process.env.CODE)'] },
    backends: { js: { neverLoads: ['own'] }, native: { loads: ['own'] }, failing: { env: { CODE: '3' } } },
  }
  const cwd = project({ 'package.json': '{ "name": "own" }', 'isomatrix.config.json': JSON.stringify(config) })
  const { result } = await isomatrixJson(['run', '--executor', executor], { cwd })
  expect(result.cells.map(({ outcome }) => outcome)).toEqual(['passed', 'wrong-layer', 'exited'])
})
