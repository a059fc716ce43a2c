import { realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fixture, isomatrix, isomatrixJson, project, ROOT } from '../support/cli.js'
import { readJson, sample } from './support.js'

const ONE = 'export default () => 1'

test.for(Object.entries(readJson(fixture('released/commands.json'))))(
  '%s keeps its flags, and needs no more arguments',
  async ([command, released]) => {
    const { stdout, exitCode } = await isomatrix([command, '--help'])
    const flags = [...stdout.matchAll(/^ {2}(?:-\w, )?(--[\w-]+)( <)?/gm)].map(([, name, value]) =>
      value ? `${name} <value>` : name,
    )
    expect(released.flags.filter((flag) => !flags.includes(flag))).toEqual([])
    const required = (usage) => usage.replace(/\[.*?\]/g, '').split('<').length - 1
    expect(required(stdout.split('\n')[0])).toBeLessThanOrEqual(required(released.arguments))
    expect(exitCode).toBe(0)
  },
)

test('--version, help, doctor and the exit codes for bad usage and for no cells', async () => {
  const cwd = project({ 'one.mjs': ONE })
  const run = (line) => isomatrix(line.split(' '), { cwd })
  const { version } = readJson(join(ROOT, 'package.json'))
  for (const flag of ['--version', '-V']) expect(await run(flag)).toMatchObject({ stdout: version, exitCode: 0 })
  for (const line of ['help run', '-h', 'doctor']) expect((await run(line)).exitCode, line).toBe(0)
  expect((await run('run one.mjs --mode thread')).exitCode).toBe(2)
  expect((await run('run one.mjs --mode serial --shard 2/2')).exitCode).toBe(3)
})

/** Each setting as a config gives it. */
const SETTINGS = {
  modes: ['serial'],
  workers: 2,
  iterations: 3,
  seed: 4,
  repeat: 2,
  timeout: '50s',
  idleTimeout: 40_000,
  maxMemory: '2G',
  coreDumps: true,
  compare: false,
  resources: { cores: { min: 1, max: 2 }, memory: '1M', load: 0.5 },
  jobs: 1,
  duration: '1m',
  maxFailures: 1,
  noSkips: true,
  reporters: ['json=report.json'],
  out: 'run',
  keep: true,
  runtimes: [process.execPath],
  shard: '1/1',
  timings: fixture('records/release-a7eba0c/run'),
  hostProfile: 'host.json',
  executor: 'local',
  executorArgs: ['--qos=low'],
  batchTime: '2m',
  maxBatches: 6,
  batchRetries: 5,
}

/** The same as flags. */
const FLAGS = [
  ...`--mode serial --workers 2 --iterations 3 --seed 4 --repeat 2 --timeout 50s --idle-timeout 40s --max-memory 2G
    --core-dumps --no-compare --cores 1-2 --memory 1M --load 0.5 --jobs 1 --duration 1m --max-failures 1 --no-skips
    --reporter json=report.json --out run --keep --shard 1/1 --host-profile host.json --executor local
    --executor-arg=--qos=low --batch-time 2m --max-batches 6 --batch-retries 5`.split(/\s+/),
  ...['--runtime', process.execPath, '--timings', SETTINGS.timings],
]

test.for([
  ['config keys', SETTINGS, []],
  ['flags', {}, FLAGS],
])('%s keep their meaning', async ([, settings, flags]) => {
  const cwd = realpathSync(
    project({
      'throws.mjs': 'export default () => { throw new Error("no luck") }',
      'host.json': '{ "speed": 0.5, "bandwidth": "1M/s" }',
      'mine.json': JSON.stringify({ workloads: 'throws.mjs', ...settings }),
    }),
  )
  // The kept working areas go into the project, which is removed.
  const { exitCode, stderr } = await isomatrix(['run', '--config', 'mine.json', ...flags], {
    cwd,
    env: { TMPDIR: cwd },
  })
  expect(exitCode, stderr).toBe(1)
  const header = readJson(join(cwd, 'run/run.json'))
  expect(header.config).toMatchObject({
    modes: ['serial'],
    workers: 2,
    iterations: 3,
    seed: 4,
    repeat: 2,
    limits: { timeoutMs: 50_000, idleTimeoutMs: 40_000, maxMemoryBytes: 2 ** 31, coreDumps: true },
    workloads: [{ compare: false, resources: { cores: { min: 1, max: 2 }, memory: { min: 2 ** 20 }, load: 0.5 } }],
    jobs: 1,
    durationMs: 60_000,
    maxFailures: 1,
    noSkips: true,
    keep: true,
    runtimes: [{ path: process.execPath }],
    shard: { index: 1, count: 1 },
    timings: SETTINGS.timings,
    hostProfile: { speed: 0.5, bandwidth: 2 ** 20 },
    executor: 'local',
    cluster: { args: ['--qos=low'], batchTimeMs: 120_000, maxBatches: 6, retries: 5 },
  })
  expect(readJson(join(cwd, 'report.json')).cells).toMatchObject([{ outcome: 'failed' }])
})

const FAULT = {
  outcome: ['crashed', 'exited'],
  signal: 'SIGABRT',
  phase: 'call',
  stderr: 'boom',
  in: 'worker',
  sometimes: true,
  reason: 'known',
}

/** The keys that are not in SETTINGS. */
const MATRIX = {
  $schema: './node_modules/isomatrix/dist/schemas/config.json',
  workloads: {
    first: 'one.mjs',
    second: { file: 'one.mjs', compare: true, tolerance: 0.1, resources: { cores: 1 }, group: 'g', after: 'first' },
  },
  backends: {
    a: { layer: 'a', env: { A: '1' }, threadSafe: FAULT, forkSafe: true },
    b: { skip: 'Not here.' },
  },
  expect: [{ backend: 'a', mode: 'fork', workload: ['first'], outcome: 'exited', exitCode: 3 }],
  sanitizer: 'address',
  resume: false,
  packages: { addon: ['one.mjs'] },
}

test('list keeps its JSON, the default modes, and the keys of backends, workloads and expectations', async () => {
  const cwd = project({ 'one.mjs': ONE, 'isomatrix.config.json': `// A comment.\n${JSON.stringify(MATRIX)}` })
  const { result, cells } = await isomatrixJson(['list'], { cwd })
  expect([...new Set(result.cells.map(({ mode }) => mode))]).toEqual(['serial', 'threads', 'fork', 'spawn', 'random'])
  expect(cells['a/fork/first']).toMatchObject({
    backend: 'a',
    mode: 'fork',
    workload: 'first',
    runtime: `node ${process.versions.node}`,
    expected: { outcome: 'exited', exitCode: 3 },
    plan: null,
    skip: null,
  })
  expect(cells['a/threads/second'].expected).toMatchObject(FAULT)
  expect(cells['b/random/first']).toMatchObject({ skip: 'Not here.', plan: expect.any(Array) })
})

test('a config keeps its commands, its test files and what a backend loads', async () => {
  const config = {
    workloads: { unit: { file: 'one.mjs', runAs: 'script' } },
    commands: { suite: ['node', '--test'] },
    backends: { native: { loads: ['addon'] }, js: { neverLoads: ['addon'] } },
    modes: ['threads', 'command'],
  }
  const { cwd, json } = sample('release-a7eba0c')
  writeFileSync(join(cwd, 'one.mjs'), '')
  writeFileSync(join(cwd, 'isomatrix.config.json'), JSON.stringify(config))
  expect(Object.keys((await json('list')).cells).sort()).toEqual([
    'js/command/suite',
    'js/threads/unit',
    'native/command/suite',
    'native/threads/unit',
  ])
})

test.for(['ts', 'mts', 'js', 'mjs', 'cjs'])('isomatrix.config.%s is found', async (extension) => {
  const start = extension === 'cjs' ? 'module.exports =' : 'export default'
  const cwd = project({ 'one.mjs': ONE, [`isomatrix.config.${extension}`]: `${start} { workloads: 'one.mjs' }` })
  const { cells } = await isomatrixJson(['list', '--mode', 'fork'], { cwd })
  expect(Object.keys(cells)).toEqual(['default/fork/one'])
})

const MODES = `serial threads fork spawn os-fork forkserver fork-after-parallel random main-first overlap collect hammer
  recycle sequential handover terminate-idle terminate exit-busy worker-throw stop-sweep reevaluate realm`.split(/\s+/)

test('the reference matrix keeps its backends and workloads, in every released mode', async () => {
  const names = {
    backend: ['native', 'workqueue', 'js'],
    mode: MODES,
    workload: ['loop', 'elementwise', 'rowwise', 'matmul', 'mix'],
  }
  const flags = Object.entries(names).map(([axis, values]) => `--${axis}=${values}`)
  const { result } = await isomatrixJson(['list', '--reference', ...flags])
  expect(result.cells).toHaveLength(3 * MODES.length * 5)
  const all = await isomatrixJson(['list', '--reference'])
  expect(all.result.cells.map(({ backend }) => backend)).toEqual(expect.arrayContaining(['tbb', 'openmp', 'wasm']))
})

test('bench keeps its flags', async () => {
  const flags = '--backend js --mode threads --workers 2 --rows 200 --duration 10ms --seed 3 --reporter json'
  const result = JSON.parse((await isomatrix(['bench', ...flags.split(' ')])).stdout)
  expect(result).toMatchObject({
    seed: 3,
    points: [1, 2].map((workers) => ({ backend: 'js', mode: 'threads', workers })),
  })
})
