// What `check` says when it cannot start, and that its advice works.
import { existsSync } from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { fixture, project } from '../../support/cli.js'
import { unloadable } from '../../support/unloadable.js'
import { check, checkJson } from './support.js'

const ONCE = ['--mode', 'serial', '--repeat', '1']
const FALLS_BACK = "try { require('./addon.node') } catch {}"
const COPY = `require('fs').copyFileSync(${JSON.stringify(fixture('build/data-race-fixed.node'))}, 'addon.node')`

test.for([
  { target: 'addon', folder: 'node_modules/addon' },
  { target: './my addon', folder: 'my addon' },
])('$target without its binary is refused, with a command that builds it', async ({ target, folder }) => {
  const cwd = project({
    'package.json': '{ "dependencies": { "addon": "1.0.0" } }',
    '.npmrc': 'ignore-scripts=true',
    [`${folder}/package.json`]: '{ "name": "addon", "version": "1.0.0", "scripts": { "install": "node build.js" } }',
    [`${folder}/binding.gyp`]: '{}',
    [`${folder}/build.js`]: COPY,
    [`${folder}/index.js`]: FALLS_BACK,
  })
  const { exitCode, stderr } = await check(cwd, [target, ...ONCE])
  expect(stderr).toContain('has native code, but no binary')
  expect(exitCode).toBe(2)
  await execa(stderr.match(/: (npm .*)/)[1], { cwd, shell: true })
  expect((await check(cwd, [target, '--workload', 'load', ...ONCE])).exitCode).toBe(0)
})

test.for([
  { target: 'foreign', says: /no binary for.*Use a version of/s },
  { target: 'split', says: /no binary for.*npm install --include=optional/s },
  { target: 'asan', says: /--sanitizer address/ },
  { target: 'throws', says: /Fix the cause of that error/ },
  { target: '@acme/core', says: /Cannot load @acme\/core from .*packages\/core.*Build the package first/s },
  { target: 'root', says: /Cannot load root from .*Build the package first/s },
  { target: 'declared', says: /install the project's dependencies/ },
])('the advice for $target fits', async ({ target, says }) => {
  const optionalDependencies = { [`split-${process.platform}-${process.arch}`]: '1.0.0' }
  const cwd = project({
    'package.json': '{ "name": "root", "workspaces": ["packages/*"], "dependencies": { "declared": "file:../x" } }',
    'packages/core/package.json': '{ "name": "@acme/core" }',
    'node_modules/foreign/index.js': FALLS_BACK,
    'node_modules/foreign/addon.node': 'built for some other system',
    'node_modules/split/index.js': '',
    'node_modules/split/package.json': JSON.stringify({ optionalDependencies }),
    'node_modules/asan/index.js': "throw new Error('addon.node: undefined symbol: __asan_init')",
    'node_modules/throws/index.js': "throw new Error('set LICENCE_FILE')",
  })
  const { exitCode, stderr } = await check(cwd, [target, ...ONCE])
  expect(stderr).toMatch(says)
  expect(stderr).not.toMatch(/rebuild|@latest/i)
  expect(exitCode).toBe(2)
})

test('a crash while the target loads has a record and a finding, and no use is called clean', async () => {
  const { exitCode, result } = await checkJson(unloadable('cut short', 'plain'), ['fast'])
  expect(result.findings).toMatchObject([
    { signature: 'load fast damaged-binary', outcome: 'crashed', fails: true, fixes: [{ kind: 'install' }, {}] },
  ])
  expect(result.check.uses.map(({ verdict }) => verdict)).not.toContain('no-faults-seen')
  expect(existsSync(result.folder)).toBe(true)
  expect(exitCode).toBe(1)
})

test('a binary that only a call loads is one finding, in whichever run it crashes', async () => {
  const cwd = unloadable('cut short', 'lazy', { 'calls.cjs': "module.exports = () => require('fast').answer()" })
  const flags = ['--mode', 'threads,stop-sweep', '--workload', 'calls', '--repeat', '1', '--workers', '1']
  const { result } = await checkJson(cwd, ['fast', 'calls.cjs', ...flags])
  expect(result.findings.map(({ signature }) => signature)).toEqual(['load fast damaged-binary'])
})

test('a crash in loading with no binary behind it is a finding too', async () => {
  const { exitCode, result } = await checkJson(project({ 'node_modules/aborts/index.js': 'process.abort()' }), [
    'aborts',
  ])
  expect(result.findings).toMatchObject([{ outcome: 'crashed', example: { signal: 'SIGABRT', phase: 'load' } }])
  expect(exitCode).toBe(1)
})

test.for([
  ['for a future glibc', 'misworded', 2, /Cause \(wrong-libc\): a.node needs glibc 2.99.*\nDo now: Use a system/],
  ['for Node-API 99', 'lazy', 3, /Cause \(needs-newer-node\): a.node needs Node-API 99/],
])('a binary that is %s is explained as under exec', async ([binary, loader, code, says]) => {
  const { exitCode, stdout, stderr } = await check(unloadable(binary, loader), ['fast', ...ONCE])
  expect(stdout + stderr).toMatch(says)
  expect(exitCode).toBe(code)
})
