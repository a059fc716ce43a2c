import { expect, test } from 'vitest'
import { POOLS, runnersOf } from '../../../harness/installed/runners.js'
import { tree } from '../../e2e/scan/support.js'

const config = (test) => `import { defineConfig } from 'vitest/config'\nexport default defineConfig({ test: ${test} })`

test.for([
  ['its default', '3.2.0', {}, ['forks']],
  ['the default of version 1', '1.6.0', {}, ['threads']],
  ['threads turned off in version 0', '0.34.0', { 'vite.config.js': config('{ threads: false }') }, ['forks']],
  ['its config', '4.0.0', { 'vitest.config.ts': config("{ pool: 'threads' }") }, ['threads']],
  [
    'no comment',
    '4.0.0',
    { 'vitest.config.ts': config("{ include: ['a/**/*.js'], // pool: 'threads',\n}") },
    ['forks'],
  ],
  ['no options of a pool', '3.0.0', { 'vitest.config.ts': config('{ poolOptions: { threads: {} } }') }, ['forks']],
  [
    "its own config, before Vite's",
    '4.0.0',
    { 'vitest.config.ts': config("{ pool: 'vmForks' }"), 'vite.config.ts': config("{ pool: 'threads' }") },
    ['vmForks'],
  ],
  [
    'a config that it imports',
    '4.0.0',
    {
      'vitest.config.ts': "export { default } from './ci/settings.js'",
      'ci/settings.ts': config("{ pool: 'threads' }"),
    },
    ['threads'],
  ],
  [
    'each project',
    '4.0.0',
    { 'vitest.config.ts': config("{ projects: [{}, { test: { pool: 'threads' } }] }") },
    ['threads', 'forks'],
  ],
  ['a flag', '4.0.0', { scripts: { test: 'tsc && vitest run --pool=threads' } }, ['threads']],
  [
    'each script',
    '4.0.0',
    { scripts: { a: 'vitest', b: 'vitest -c b.js' }, 'b.js': config('{ pool: "vmThreads" }') },
    ['forks', 'vmThreads'],
  ],
  ['a quoted command', '4.0.0', { scripts: { test: 'concurrently "vitest --pool=threads" tsc' } }, ['threads']],
  [
    'a flag that a script passes on',
    '4.0.0',
    { scripts: { test: 'vitest', ci: 'npm test -- --pool threads' } },
    ['threads', 'forks'],
  ],
  [
    'folders that have no package.json',
    '4.0.0',
    { scripts: { test: 'nx run-many -t test' }, 'apps/api/vite.config.ts': config("{ pool: 'threads' }") },
    ['threads', 'forks'],
  ],
  [
    'another root',
    '4.0.0',
    {
      scripts: { test: 'vitest --root e2e' },
      'vite.config.ts': config('{}'),
      'e2e/vitest.config.ts': config("{ pool: 'threads' }"),
    },
    ['threads', 'forks'],
  ],
  ['anything that is computed', '4.0.0', { 'vitest.config.ts': config("{ pool: ci ? 'forks' : other }") }, POOLS],
  ['anything in a variable', '4.0.0', { 'vitest.config.ts': config('{ pool }') }, POOLS],
  ['anything from a package', '4.0.0', { 'vitest.config.ts': "export { default } from '@acme/vitest-config'" }, POOLS],
])("Vitest's pool is read from %s", ([, version, { scripts, ...files }, pools]) => {
  const root = tree({
    'package.json': { scripts, devDependencies: { vitest: '*' } },
    'node_modules/vitest/package.json': { version },
    ...files,
  })
  expect(runnersOf(root)).toEqual([{ runner: 'vitest', pools }])
})

test.for([
  [{ devDependencies: { jest: '*' } }, { jest: ['vmForks'] }],
  [{ scripts: { test: 'jest' }, jest: { workerThreads: true } }, { jest: ['vmThreads'] }],
  [{ scripts: { test: 'c8 mocha; node --import tsx --test a' } }, { mocha: ['forks'], 'node:test': ['forks'] }],
  [{ scripts: { test: 'ava' } }, { ava: ['threads'] }],
  [{ scripts: { test: 'ava --no-worker-threads' } }, { ava: ['forks'] }],
  [{ scripts: { test: 'node test.js --testing', lint: 'eslint jest.config.js' } }, {}],
])('other runners: %j', ([manifest, expected]) => {
  const found = runnersOf(tree({ 'package.json': manifest }))
  expect(Object.fromEntries(found.map(({ runner, pools }) => [runner, pools]))).toEqual(expected)
})
