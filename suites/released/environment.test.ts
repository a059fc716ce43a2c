// ISOMATRIX_NUM_THREADS and ISOMATRIX_GRANTED_* are in library.test.ts, and ISOMATRIX_CACHE in records.test.ts.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../support/cli.js'
import { installedProject } from '../support/installed.js'
import { readJson, runProgram } from './support.js'

test('variables choose the backend, mode, seed and jobs, and a cell is told its threads and folder', async () => {
  const cwd = project({
    'isomatrix.config.json': '{ "workloads": "told.mjs", "backends": { "a": {}, "b": {} }, "workers": 2 }',
    'told.mjs': `export default (ctx) => {
      ctx.metric('threads', Number(process.env.ISOMATRIX_CELL_THREADS))
      ctx.metric('ownFolder', Number(process.env.TMPDIR === ctx.tmpDir))
    }`,
  })
  const env = { ISOMATRIX_BACKEND: 'b', ISOMATRIX_MODE: 'threads', ISOMATRIX_SEED: '9', ISOMATRIX_JOBS: '3' }
  const { result } = await isomatrixJson(['run'], { cwd, env })
  expect(result).toMatchObject({
    seed: 9,
    cells: [{ id: 'b/threads/told', metrics: { threads: { min: 2, max: 2 }, ownFolder: { min: 1 } } }],
  })
  expect(readJson(join(cwd, '.isomatrix/runs/latest/run.json')).config.jobs).toBe(3)
})

test('ISOMATRIX_TRACE=off leaves a cell free for a debugger', async () => {
  const cwd = project({
    'tracer.cjs': `module.exports = (ctx) =>
      ctx.metric('tracer', Number(/TracerPid:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1]))`,
  })
  const { result } = await isomatrixJson(['run', 'tracer.cjs', '--mode=serial'], {
    cwd,
    env: { ISOMATRIX_TRACE: 'off' },
  })
  expect(result.cells[0].metrics.tracer.max).toBe(0)
})

test('XDG_CACHE_HOME holds the cache of check', async () => {
  const cwd = project({ 'node_modules/plain/index.js': '', 'node_modules/plain/package.json': '{ "name": "plain" }' })
  const env = { XDG_CACHE_HOME: join(cwd, 'xdg') }
  const { exitCode } = await isomatrix(['check', 'plain', '--workload=load', '--mode=serial', '--repeat=1'], {
    cwd,
    env,
  })
  expect([exitCode, existsSync(join(cwd, 'xdg/isomatrix'))]).toEqual([0, true])
})

const LAYER_OR_ERROR = `import { sumOfSquares, threadingLayer } from 'isomatrix/reference'
  try {
    sumOfSquares(Float64Array.of(1))
    console.log(JSON.stringify(threadingLayer()))
  } catch (error) {
    console.log(JSON.stringify(error.message))
  }`

test.for([
  [{ ISOMATRIX_LAYER: 'js' }, /^js$/],
  [{ ISOMATRIX_LAYER: 'auto', ISOMATRIX_LAYER_PRIORITY: 'js, native' }, /^js$/],
  [{ ISOMATRIX_LAYER: 'threadsafe', ISOMATRIX_LAYER_PRIORITY: 'workqueue js' }, /^js$/],
  [{ ISOMATRIX_LAYER: 'forksafe', ISOMATRIX_LAYER_PRIORITY: 'native workqueue' }, /^workqueue$/],
  [{ ISOMATRIX_LAYER: 'safe', ISOMATRIX_LAYER_PRIORITY: 'native workqueue js' }, /^js$/],
  [{ ISOMATRIX_ON_FORK: 'throw', ISOMATRIX_FORK_GUARD: 'off' }, /^native$/],
  [{ ISOMATRIX_ON_FORK: 'abort', ISOMATRIX_FORK_GUARD: 'on' }, /^native$/],
  [{ ISOMATRIX_ON_FORK: 'other' }, /ISOMATRIX_ON_FORK/],
  [{ ISOMATRIX_FORK_GUARD: 'other' }, /ISOMATRIX_FORK_GUARD/],
])('the reference layers read %j', async ([env, expected]) => {
  expect(await runProgram(installedProject(), LAYER_OR_ERROR, env)).toMatch(expected)
})
