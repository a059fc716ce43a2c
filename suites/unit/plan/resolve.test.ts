import { join } from 'node:path'
import { expect, test } from 'vitest'
import { resolveConfig } from '../../../harness/plan/config/resolve.js'
import { project } from '../../support/cli.js'

const FILES = {
  'a.mjs': '',
  'b.test.ts': '',
  'sub/a.cjs': '',
  'sub/c.mjs': '',
  '[x].mjs': '',
  'node_modules/d.mjs': '',
}
const resolve = (config, options = {}) =>
  resolveConfig({ workloads: ['a.mjs'], ...config }, { baseDir: project(FILES), env: {}, ...options })
const names = (items) => items.map(({ name }) => name)

test('the defaults', async () => {
  expect(await resolve({})).toMatchObject({
    backends: [{ name: 'default', layer: null }],
    modes: ['serial', 'threads', 'fork', 'spawn', 'random'],
    workers: 4,
    iterations: 10,
    limits: { timeoutMs: 60_000, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false },
  })
})

test('a flag beats the environment, which beats the config', async () => {
  const config = { backends: { a: {}, b: {}, c: {} }, modes: ['serial'], seed: 1, jobs: 1 }
  const env = { ISOMATRIX_BACKEND: ' B, c ', ISOMATRIX_MODE: 'Fork', ISOMATRIX_SEED: '0', ISOMATRIX_JOBS: '2' }
  const overrides = { backend: ['A'], mode: ['spawn', 'SPAWN'], seed: '3', jobs: '3' }
  const summary = ({ backends, modes, seed, jobs }) => [names(backends), modes, seed, jobs]
  expect(summary(await resolve(config, { env: { ISOMATRIX_MODE: '' } }))).toEqual([['a', 'b', 'c'], ['serial'], 1, 1])
  expect(summary(await resolve(config, { env }))).toEqual([['b', 'c'], ['fork'], 0, 2])
  expect(summary(await resolve(config, { env, overrides }))).toEqual([['a'], ['spawn'], 3, 3])
})

test('globs skip node_modules, may overlap, and leave a file with brackets in its name alone', async () => {
  const { workloads } = await resolve({ workloads: ['**/*.mjs', { file: 'a.mjs', compare: false }, '[x].mjs', '*.ts'] })
  expect(names(workloads)).toEqual(['[x]', 'a', 'c', 'b.test'])
  expect(workloads.map(({ compare }) => compare)).toEqual([null, false, null, null])
})

test('paths start from the config, and the result is plain JSON', async () => {
  const baseDir = project(FILES)
  const config = { out: 'run', reporters: ['json', 'junit=a=b.xml'], expect: [{ outcome: 'Failed', stderr: /x.y/gi }] }
  const resolved = await resolve(config, { baseDir })
  expect(resolved).toMatchObject({
    workloads: [{ file: join(baseDir, 'a.mjs') }],
    out: join(baseDir, 'run'),
    reporters: ['json', `junit=${join(baseDir, 'a=b.xml')}`],
    expect: [{ expected: { outcome: 'failed', stderr: 'x.y', stderrFlags: 'i' } }],
  })
  expect(JSON.parse(JSON.stringify(resolved))).toStrictEqual(resolved)
})

test('a file given as an argument keeps what the config says about it', async () => {
  const baseDir = project(FILES)
  const config = {
    workloads: { first: 'a.mjs', second: { file: 'sub/c.mjs', tolerance: 0.5, after: 'first' } },
    expect: [{ workload: 'first', outcome: 'failed' }],
  }
  const overrides = { workloads: [join(baseDir, 'sub/c.mjs'), join(baseDir, 'b.test.ts')] }
  const { workloads } = await resolve(config, { baseDir, overrides })
  expect(workloads).toMatchObject([{ name: 'second', tolerance: 0.5, after: [] }, { name: 'b.test' }])
})

test("resources come from flags, then the workload, then the config's own", async () => {
  const config = {
    resources: { cores: 1, memory: '1M', load: 0.1 },
    workloads: { a: { file: 'a.mjs', resources: { cores: 2, memory: { min: '2M', max: '4M' } } } },
  }
  const { workloads } = await resolve(config, { overrides: { resources: { cores: '3-5' } } })
  expect(workloads[0].resources).toEqual({
    cores: { min: 3, max: 5 },
    memory: { min: 2 ** 21, max: 2 ** 22 },
    load: 0.1,
  })
})

test('a backend that cannot run is kept to be skipped, and refused when named', async () => {
  const config = { backends: { a: {}, b: { skip: 'Install libb.' } } }
  expect((await resolve(config)).backends[1].skip).toBe('Install libb.')
  await expect(resolve(config, { env: { ISOMATRIX_BACKEND: 'b' } })).rejects.toThrow(
    'Backend "b", named in ISOMATRIX_BACKEND, cannot run here: Install libb.',
  )
})

test.each([
  [{ workloads: [] }, 'No workloads in the config'],
  [{ workloads: ['a.mjs', 'sub/a.cjs'] }, 'Duplicate workload name "a"'],
  [{ workloads: { a: 'a.mjs', A: 'a.mjs' } }, 'Duplicate workload name "A"'],
  [{ workloads: { 'a@1': 'a.mjs' } }, 'Bad workload name "a@1"'],
  [{ workloads: { 'a,b': 'a.mjs' } }, 'Bad workload name "a,b"'],
  [{ backends: { 'a/b': {} } }, 'Bad backend name "a/b"'],
  [{ backends: { a: { env: { 'A=1': '' } } } }, 'Bad variable "A=1" in "backends.a.env"'],
  [{ workloads: ['sub'] }, '"sub", given in "workloads[0]" of the config, is a folder'],
  [{ workloads: ['a.mjs', '*.cts'] }, 'No file matches "*.cts" in "workloads[1]"'],
  [{ workloads: [{ file: 'a.mjs', after: 'z' }] }, 'Unknown workload "z" in "workloads[0].after"'],
  [{ expect: [{ backend: 'defualt', outcome: 'failed' }] }, 'in "expect[0]" of the config. Did you mean "default"?'],
  [{ expect: [{ workload: 'z', outcome: 'failed' }] }, 'Unknown workload "z"'],
  [{ expect: [{ outcome: 'harness-error' }] }, 'Unknown outcome "harness-error"'],
  [{ expect: [{ outcome: 'crashed', signal: 'SIGABORT' }] }, 'Did you mean "SIGABRT"?'],
  [{ expect: [{ outcome: 'passed', signal: 'SIGABRT' }] }, '"signal" describes a fault'],
  [{ expect: [{ outcome: 'crashed', stderr: 'fork(' }] }, 'Bad "stderr" in "expect[0]"'],
  [{ resources: { cores: { min: 4, max: 2 } } }, 'The minimum 4 is above the maximum 2'],
  [{ resources: { load: 2 } }, 'Give a number from 0 to 1'],
  [{ workers: 0 }, 'Bad value 0 for "workers" of the config'],
])('%j is refused', async (config, message) => {
  await expect(resolve(config)).rejects.toMatchObject({ exitCode: 2, message: expect.stringContaining(message) })
})
