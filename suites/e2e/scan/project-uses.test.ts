// A scan fails only for the uses that the project has.
import { expect, test } from 'vitest'
import { readProjectTree } from '../../../harness/packages/discover/project-tree.js'
import { projectUses } from '../../../harness/packages/scan/project-uses.js'
import { answers, appWith, scan, scanJson, tree } from './support.js'

const app = (files = {}, dependencies = {}) =>
  appWith(
    { crashy: 'unloaded-code' },
    {
      'package.json': { name: 'app', dependencies: { crashy: '1', ...dependencies }, devDependencies: { vitest: '4' } },
      'node_modules/vitest/package.json': { name: 'vitest', version: '4.0.0', dependencies: { tinypool: '1' } },
      'node_modules/tinypool/package.json': { name: 'tinypool' },
      ...files,
    },
  )
const MODE = ['--mode', 'sequential']

test.for([
  ['nothing', {}, {}, false],
  ['a pool that it depends on', {}, { tinypool: '1' }, true],
  ['a worker', { 'src/a.ts': "import { Worker } from 'node:worker_threads'\nnew Worker(file)" }, {}, true],
  ['a renamed worker', { 'a.js': "const { Worker: Thread } = require('worker_threads')\nnew Thread(file)" }, {}, true],
  ['a look at the thread', { 'a.js': "require('worker_threads').isMainThread" }, {}, false],
])('worker pools count by %s', ([, files, dependencies, counts]) => {
  const { uses } = projectUses(readProjectTree(app(files, dependencies)))
  expect(uses).toEqual(['vitest-forks', ...(counts ? ['worker-pool'] : []), 'child-process'])
})

test('a fault in a use that the project lacks is shown, and fails only with --for', async () => {
  const cwd = app()
  const { exitCode, stdout } = await scan(cwd, MODE)
  expect(stdout.replace(/\s+/g, ' ')).toMatch(
    /unsafe for vitest-threads, worker-pool, which this project does not use.*can fail the scan: vitest-forks, child-process/,
  )
  expect([exitCode, (await scan(cwd, [...MODE, '--for', 'worker-pool'])).exitCode]).toEqual([0, 1])
})

test.for([
  ['in the pool that it uses', { 'vitest.config.js': "export default { test: { pool: 'threads' } }" }],
  ['where no runner is found', { 'package.json': { name: 'app' } }],
])('the same fault fails %s', async ([, files]) => {
  const { exitCode, result } = await scanJson(app(files), MODE)
  expect([exitCode, answers(result).crashy['vitest-threads']]).toEqual([1, 'faults'])
})

test.for([
  [['npm', 'test'], false],
  [['npm', 'test', '--', '--pool=threads'], true],
  [['node', 'node_modules/vitest/vitest.mjs', 'run', '--pool', 'threads'], true],
])('the pool of the command %j counts too', ([command, inThreads]) => {
  const root = tree({ 'package.json': { scripts: { test: 'vitest run --pool=forks' } } })
  expect(projectUses(readProjectTree(root), command).uses.includes('vitest-threads')).toBe(inThreads)
})
