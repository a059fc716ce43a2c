// Advice names the config that the runner really reads.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { configFor } from '../../../harness/diagnose/fixes/runner-config.js'
import { project } from '../../support/cli.js'

const TEST = 'packages/a/x.test.js'

function advice(runner, version, files, { folder = '.', ...flags } = {}, measure = 'leave-out') {
  const manifest = JSON.stringify({ version })
  const cwd = project({
    'package.json': '{}',
    'packages/a/package.json': '{}',
    [`node_modules/${runner}/package.json`]: manifest,
    ...files,
  })
  const start = { folder: join(cwd, folder), ...flags }
  return configFor(measure, { folder: cwd, test: { runner, inThread: true, inContext: false, start } }, TEST)
}

const BOTH = { 'vitest.config.ts': '', 'packages/a/vitest.config.ts': '' }
const IN_A = { folder: 'packages/a' }
const MOCHA = { '.mocharc.yml': '', 'packages/a/.mocharc.json': '' }

test.for([
  ['vitest', '4.0.0', BOTH, {}, 'vitest.config.ts', `"${TEST}"`],
  ['vitest', '4.0.0', BOTH, IN_A, 'packages/a/vitest.config.ts', '"x.test.js"'],
  ['vitest', '4.0.0', BOTH, { root: 'packages/a' }, 'packages/a/vitest.config.ts', '"x.test.js"'],
  ['vitest', '4.0.0', { ...BOTH, 'ci.ts': '' }, { config: 'ci.ts' }, 'ci.ts', `"${TEST}"`],
  ['vitest', '4.0.0', { 'vite.config.js': '' }, IN_A, 'vite.config.js', '"x.test.js"'],
  [
    'vitest',
    '4.0.0',
    { ...BOTH, 'vitest.config.ts': "projects: ['packages/*']" },
    {},
    'packages/a/vitest.config.ts',
    '"x.test.js"',
  ],
  [
    'vitest',
    '2.0.0',
    { 'vitest.workspace.ts': "export default ['packages/*']" },
    {},
    'packages/a/vitest.config.mjs',
    '"x.test.js"',
  ],
  [
    'jest',
    '30.0.0',
    { 'package.json': '{ "jest": {} }', 'packages/a/jest.config.js': '' },
    {},
    'package.json',
    '"/node_modules/"',
  ],
  ['jest', '30.0.0', { 'jest.config.js': '' }, IN_A, 'packages/a/jest.config.json', '"/node_modules/"'],
  [
    'jest',
    '30.0.0',
    { 'jest.config.js': 'projects: []', 'packages/a/jest.config.js': '' },
    {},
    'packages/a/jest.config.js',
    '"/x',
  ],
  ['mocha', '11.0.0', MOCHA, IN_A, 'packages/a/.mocharc.json', '"x.test.js"'],
  ['mocha', '12.0.0', MOCHA, IN_A, '.mocharc.yml', '"x.test.js"'],
  ['mocha', '12.0.0', { '.mocharc.json': '', '.mocharc.mjs': '' }, {}, '.mocharc.mjs', `"${TEST}"`],
  ['ava', '6.0.0', { 'package.json': '{ "ava": {} }' }, {}, 'package.json', `"!${TEST}"`],
])('%s %s with %j, started with %j, reads %s', ([runner, version, files, start, file, part]) => {
  expect(advice(runner, version, files, start)).toMatchObject({
    file,
    lines: expect.arrayContaining([expect.stringContaining(part)]),
  })
})

test("Jest's workers are set for all projects at once", () => {
  const files = { 'jest.config.js': 'projects: []', 'packages/a/jest.config.js': '' }
  expect(advice('jest', '30.0.0', files, {}, 'processes').file).toBe('jest.config.js')
})
