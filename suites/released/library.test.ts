import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, ROOT } from '../support/cli.js'
import { installedProject } from '../support/installed.js'
import { missing, RESULT, STACK } from './fields.js'
import { readJson, runProgram } from './support.js'

test('the manifest keeps its command, its module type and the oldest Node', async () => {
  const source = `import { createRequire } from 'node:module'
    console.log(JSON.stringify(createRequire(import.meta.url)('isomatrix/package.json')))`
  expect(await runProgram(installedProject(), source)).toMatchObject({
    type: 'module',
    bin: { isomatrix: 'dist/cli.js' },
    engines: { node: '>=20.19' },
  })
})

test('defineConfig, buildMatrix and runMatrix keep their options, cells, events and result', async () => {
  const cwd = installedProject({
    'tests/context.mjs': `export const compare = false
      export const layer = () => 'plain'
      export default (ctx) => {
        ctx.heartbeat()
        ctx.metric('a.b', ctx.pauseTimeout(() => 5))
        const { worker, iteration, tmpDir, artifactDir } = ctx
        console.log(JSON.stringify({ worker, iteration, tmpDir, artifactDir, random: ctx.random() }))
        return Math.random()
      }`,
  })
  const { cells, events, result, stopped, refusal } = await runProgram(
    cwd,
    `import { buildMatrix, defineConfig, runMatrix } from 'isomatrix'
    const config = defineConfig({ workloads: 'context.mjs', modes: ['serial', 'random'], workers: 1, iterations: 1 })
    const [baseDir, events] = ['tests', []]
    console.log(JSON.stringify({
      cells: await buildMatrix(config, { baseDir }),
      result: await runMatrix(config, { baseDir, onEvent: (event) => events.push(event) }),
      stopped: await runMatrix(config, { baseDir, signal: AbortSignal.abort() }),
      refusal: await buildMatrix({ worker: 1 }).catch((error) => error.name),
      events,
    }))`,
  )
  expect(cells.map(({ id }) => id)).toEqual(['default/serial/context', 'default/random/context'])
  expect(cells[0].expected).toEqual({ outcome: 'passed' })
  expect([events[0].type, events.at(-1).type]).toEqual(['run-start', 'run-end'])
  expect(missing(RESULT, result)).toEqual([])
  expect(result).toMatchObject({ ok: true, folder: null })
  expect(result.cells[0]).toMatchObject({ layer: 'plain', compared: false, metrics: { 'a.b': { values: [5] } } })
  // A replay relies on the same seed giving the same inputs.
  const context = {
    worker: 0,
    iteration: 0,
    tmpDir: expect.any(String),
    artifactDir: expect.any(String),
    random: 0.23846560018137097,
  }
  expect(JSON.parse(result.cells[0].stdout)).toEqual(context)
  expect([stopped.complete, refusal]).toEqual([false, 'UsageError'])
})

test('runJobs and isolatedMap keep their options and results', async () => {
  const cwd = installedProject({
    'job.mjs': `export default (base, exponent) => {
      if (base < 0) process.abort()
      console.log(process.env.WORD, process.env.ISOMATRIX_GRANTED_CORES, process.env.ISOMATRIX_GRANTED_MEMORY)
      return base ** exponent
    }`,
  })
  const { jobs, mapped, told } = await runProgram(
    cwd,
    `import { isolatedMap, runJobs } from 'isomatrix'
    const told = []
    const options = {
      jobs: 1, capacity: { cores: 3, memory: '1G' }, maxFailures: 5, signal: new AbortController().signal,
      onResult: ({ id }) => told.push(id), handleSigusr1: false, timeout: '1m', maxMemory: '2G', env: { WORD: 'hello' },
    }
    const jobs = await runJobs([
      { id: 'own', group: 'g', run: ({ cores, memory, signal }) => [cores, memory, signal.aborted] },
      { id: 'throws', run: () => { throw 'no luck' } },
      { module: './job.mjs', args: [2, 2], after: 'throws' },
    ], { ...options, overrides: { own: { resources: { cores: 3 } } } })
    const mapped = await isolatedMap('./job.mjs', [[2, -1], [3]], { ...options, resources: { cores: 2, memory: '1M' } })
    console.log(JSON.stringify({ jobs, mapped, told }))`,
  )
  const ran = {
    startedAt: expect.any(String),
    durationMs: expect.any(Number),
    stdout: expect.any(String),
    stderr: expect.any(String),
  }
  const inProcess = { ...ran, signal: null, exitCode: null, stacks: [] }
  expect(jobs).toMatchObject([
    { ...inProcess, id: 'own', ok: true, outcome: 'passed', value: [3, 0, false], message: null },
    { ...inProcess, id: 'throws', ok: false, outcome: 'failed', message: expect.any(String), error: 'no luck' },
    { id: '2', ok: false, outcome: 'skipped', granted: null, startedAt: null },
  ])
  expect(mapped).toMatchObject([
    { ...ran, id: '0', value: 8, granted: { cores: 2, memory: 2 ** 20 }, stdout: `hello 2 ${2 ** 20}\n` },
    { ...ran, id: '1', ok: false, outcome: 'crashed', signal: 'SIGABRT', stacks: expect.any(Array) },
  ])
  expect(missing(STACK, mapped[1].stacks)).toEqual([])
  expect(told.sort()).toEqual(['0', '1', '2', 'own', 'throws'])
})

test.for(['threads', 'processes'])('mapReduce keeps its options and results, on %s', async (mode) => {
  const cwd = installedProject({
    'map.mjs': `export default ({ shared, start, end, args }) => {
      shared.seen.fill(1, start, end)
      return [shared.data.slice(start, end).join(args)]
    }`,
  })
  const output = await runProgram(
    cwd,
    `import { mapReduce } from 'isomatrix'
    const pool = await mapReduce('./map.mjs', {
      mode: '${mode}', workers: 1, timeout: '1m', signal: new AbortController().signal,
      shared: { data: Float64Array.of(1, 2, 3, 4, 5), seen: { type: Uint8Array, length: 5 } },
      reduce: (total, summary) => [...total, ...summary],
    })
    const round = await pool.round({ start: 1, end: 5, slices: 2, args: '+', timeout: '1m' })
    await pool.close()
    console.log(JSON.stringify({ round, seen: [...pool.shared.seen] }))`,
  )
  expect(output).toMatchObject({
    round: { value: ['2+3', '4+5'], durationMs: expect.any(Number), slowestWorkerMs: expect.any(Number) },
    seen: [0, 1, 1, 1, 1],
  })
})

test('isomatrix/vitest keeps describeMatrix, its options and the names of its tests', async () => {
  const cwd = installedProject({
    'tests/one.mjs': 'export default () => 1',
    'matrix.test.mjs': `import { describeMatrix } from 'isomatrix/vitest'
      describeMatrix({ workloads: 'one.mjs', modes: ['serial'] }, { name: 'mine', baseDir: 'tests' })`,
  })
  const args = [join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run', '--reporter=json', '--outputFile=report.json']
  await execa(process.execPath, args, { cwd, env: cleanEnv(), extendEnv: false })
  expect(readJson(join(cwd, 'report.json')).testResults[0].assertionResults).toMatchObject([
    { fullName: 'mine default/serial/one', status: 'passed' },
  ])
})

test('isomatrix/reference keeps its kernels and its mask', async () => {
  const output = await runProgram(
    installedProject(),
    `import * as reference from 'isomatrix/reference'
    const pair = Float64Array.of(3, 4)
    const calls = {
      sumOfSquares: [pair],
      hypot: [[Float32Array.of(3), Float32Array.of(4)]],
      softmaxRows: [Float64Array.of(1, 1), 2],
      matmul: [pair, pair, { rows: 1, inner: 2, columns: 1 }],
    }
    const output = { threads: [reference.getNumThreads()] }
    for (const [name, args] of Object.entries(calls)) {
      output[name] = [reference[name](...args), await reference[name + 'Async'](...args, { serial: true })].map(String)
    }
    reference.setNumThreads(2)
    output.threads.push(reference.getNumThreads())
    console.log(JSON.stringify({ ...output, layer: reference.threadingLayer(), vendor: reference.threadingVendor() }))`,
    { ISOMATRIX_NUM_THREADS: '3' },
  )
  expect(output).toEqual({
    sumOfSquares: ['25', '25'],
    hypot: ['5', '5'],
    softmaxRows: ['0.5,0.5', '0.5,0.5'],
    matmul: ['25', '25'],
    threads: [3, 2],
    layer: 'native',
    vendor: expect.any(String),
  })
})
