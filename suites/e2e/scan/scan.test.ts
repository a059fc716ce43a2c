import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix } from '../../support/cli.js'
import { checkJson } from '../check/support.js'
import { addon, answers, appWith, scan, scanJson, tree } from './support.js'

const HOSTILE = '<img src=x>|`\n::error::\x1b[2J'

test('one scan has a row for every addon, whatever becomes of the others', async () => {
  const cwd = appWith(
    { calm: undefined, crashy: 'unloaded-code' },
    {
      'node_modules/unbuilt/package.json': { name: HOSTILE },
      'node_modules/unbuilt/binding.gyp': '{}',
      ...addon('node_modules/throws', 'throws', undefined, { main: 'index.js' }),
      'node_modules/throws/index.js': "throw new Error('no licence')",
      'isomatrix.config.json': { packages: { calm: ['use.cjs'] } },
      'use.cjs': "const calm = require('calm')\nmodule.exports = () => calm.sum(1)",
    },
  )
  const files = ['pretty', 'junit', 'github', 'markdown', 'html'].flatMap((name) => [
    '--reporter',
    `${name}=${name}.txt`,
  ])
  const { result, exitCode } = await scanJson(cwd, [
    '--for',
    'vitest-threads,vitest-forks',
    '--mode',
    'fork,sequential',
    '--strict',
    ...files,
  ])
  const untested = { 'vitest-threads': 'not-tested', 'vitest-forks': 'not-tested' }
  const unusable = { 'vitest-threads': 'faults', 'vitest-forks': 'faults' }
  expect([exitCode, answers(result)]).toEqual([
    1,
    {
      calm: { ...untested, 'vitest-forks': 'no-faults-seen' },
      crashy: { ...untested, 'vitest-threads': 'faults' },
      throws: unusable,
      [HOSTILE]: unusable,
    },
  ])
  const report = (name) => readFileSync(join(cwd, `${name}.txt`), 'utf8')
  expect(report('pretty')).toMatch(
    /crashy 1.0.0: unsafe for vitest-threads.*pool: "forks".*check crashy --for vitest-threads,vitest-forks --strict --versions '>=1.0.0'/s,
  )
  expect(report('pretty')).toMatch(/cannot be loaded.*no binary.*cannot be loaded.*no licence/s)
  for (const name of ['pretty', 'junit', 'github', 'markdown', 'html']) {
    expect(report(name)).toContain('unsafe for vitest-threads')
    expect(report(name)).not.toMatch(/^::error::/m)
    expect(report(name)).not.toContain('\x1b')
  }
  for (const name of ['pretty', 'github', 'markdown']) expect(report(name)).not.toContain('nodelete')
  for (const name of ['junit', 'markdown', 'html'])
    expect(report(name).replace(/```text.*?```| `<img` /gs, '')).not.toContain('<img')

  const { starter } = result.scan.find(({ target }) => target === 'crashy').noCalls
  expect(readFileSync(join(result.folder, starter), 'utf8')).toMatch(/require\("crashy"\).*throw new Error/s)
})

test.for([
  {
    built: 'clash',
    clashes: [
      ['one', 'two'],
      ['two', 'one'],
    ],
  },
  { built: 'clash-fixed', clashes: [] },
])('$built: a clash is narrowed to the packages that cause it', async ({ built, clashes }) => {
  const { result, exitCode } = await scanJson(appWith({ one: built, other: undefined, two: built }), [
    '--mode',
    'serial',
  ])
  expect(result.clashes.map(({ packages }) => packages.map(({ target }) => target))).toEqual(clashes)
  expect(exitCode).toBe(clashes.length > 0 ? 1 : 0)
})

test('a project with no addons says so', async () => {
  const run = await scan(tree({ 'package.json': { name: 'app' }, 'node_modules/plain/index.js': '' }))
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('No native addons') })
})

test('check takes a transitive package by name, and without a target points to scan', async () => {
  const cwd = tree({
    'package.json': { dependencies: { kit: '1' } },
    'node_modules/kit/package.json': { name: 'kit', dependencies: { deep: '1' } },
    ...addon('node_modules/kit/node_modules/deep', 'deep'),
  })
  const { result } = await checkJson(cwd, ['deep', '--mode', 'serial'])
  expect(result.check.binaries).toEqual([join(cwd, 'node_modules/kit/node_modules/deep/a.node')])
  expect(await isomatrix(['check'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('npx isomatrix scan'),
  })
})
