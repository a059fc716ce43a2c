// Fixture addons that crash and hang under real test runners.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { projectWith, runCommand } from '../../../support/addon-project.js'

const VITEST = ['node', 'node_modules/vitest/vitest.mjs', 'run', '--globals', '--maxWorkers=1']
const JEST = ['node', 'node_modules/jest/bin/jest.js', '--transform={}', '--no-cache']
const MOCHA = ['node', 'node_modules/mocha/bin/mocha.js']
const FAST = { package: 'fast', version: '2.1.0', via: ['app', 'kit'] }

/** Two healthy test files, around one that runs `body`. */
const suite = (body, head = '') => ({
  'test/a.test.js': `${head}it('a', () => { require('calm') })`,
  'test/bad.test.js': `${head}it('bad', () => { require('calm'); ${body} })`,
  'test/c.test.js': `${head}it('c', () => { require('calm') })`,
})

/** Writes the config that the report gives, as its reader would. */
function paste(cwd, { text, lines }) {
  writeFileSync(join(cwd, /In a new file (.+)$/.exec(text)[1]), lines.join('\n'))
}

test.for([
  ['a Jest worker', [...JEST, '--maxWorkers=2']],
  ['a Vitest fork', [...VITEST, '--pool=forks']],
  ['Mocha', MOCHA],
])('a crash in %s is traced to its package and test file, and the config lets the rest pass', async ([, argv]) => {
  const cwd = projectWith('faults', suite("require('kit').segfault()"))
  const { cell, text } = await runCommand(cwd, argv)
  expect(cell).toMatchObject({ outcome: 'crashed', culprit: FAST, testFile: 'test/bad.test.js' })
  expect(text.split('\n').slice(0, 2)).toEqual([
    expect.stringMatching(/crashed: SIGSEGV in \w+, while test\/bad.test.js was running/),
    '  Culprit: fast 2.1.0, through app > kit. The crash was in its code.',
  ])
  paste(cwd, cell.advice.now)
  expect((await runCommand(cwd, argv)).cell.outcome).toBe('passed')
})

test('unloaded code under Vitest threads gets its cause, its config and the search for a fixed version', async () => {
  const cwd = projectWith('unloaded-code', { 'a.test.js': "it('a', () => { require('calm'); require('kit') })" })
  const { cell, text } = await runCommand(cwd, [...VITEST, '--pool=threads'])
  expect(cell).toMatchObject({ culprit: FAST, cause: { code: 'unloaded-code', suspected: false }, phase: 'teardown' })
  expect(text).toContain('SIGSEGV in vitest, after a.test.js had finished')
  expect(text).toContain("To look further: npx isomatrix check fast --versions '>=2.1.0'")
  expect(cell.advice.now).toEqual({
    text: expect.stringContaining('replace --pool=threads with'),
    lines: ['--pool=forks'],
  })
})

test('a crash at exit under node:test names the file whose process it was', async () => {
  const cwd = projectWith('faults', suite("require('kit').segfaultAtExit()", "const { it } = require('node:test');"))
  const { cell, text } = await runCommand(cwd, ['node', '--test'])
  expect(cell).toMatchObject({ culprit: FAST, testFile: 'test/bad.test.js', phase: 'exit' })
  expect(text).toContain('SIGSEGV in node:test, after test/bad.test.js had finished')
})

test('a deadlock names the thread, its package, its test file and its JavaScript stack', async () => {
  const cwd = projectWith('faults', suite("require('kit').deadlock()"))
  const { cell } = await runCommand(cwd, MOCHA)
  expect(cell).toMatchObject({ outcome: 'deadlocked', culprit: FAST, testFile: 'test/bad.test.js' })
  expect(cell.blame.reason).toMatch(/^Thread "main" of pid \d+ was waiting on a lock in a.node/)
  expect(cell.stacks.flatMap(({ jsFrames }) => jsFrames).join()).toContain('test/bad.test.js:1')
})

test('in a monorepo, the config is that of the folder where the runner started', async () => {
  const cwd = projectWith('faults', {
    'vitest.config.mjs': 'export default {}',
    'apps/web/unit.mjs': 'export default {}',
    'apps/web/lib/package.json': '{}',
    'apps/web/lib/a.test.js': "it('a', () => { require('kit').segfault() })",
  })
  const script = 'cd apps/web && node ../../node_modules/vitest/vitest.mjs run --globals --config unit.mjs'
  const { result } = await runCommand(cwd, ['sh', '-c', script])
  expect(result.findings[0].fixes.at(-1)).toMatchObject({
    text: expect.stringMatching(/In apps\/web\/unit.mjs$/),
    lines: [expect.any(String), 'test: { exclude: [...configDefaults.exclude, "lib/a.test.js"] },'],
  })
})
