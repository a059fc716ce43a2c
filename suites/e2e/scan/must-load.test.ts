// An addon that is needed and cannot load fails a scan, and no other does.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { binary, scan, scanJson, tree } from './support.js'

const EAGER = "require('./a.node')"
const LAZY = "exports.open = () => require('./a.node')"
const FALLS_BACK = "try { require('./build/Release/a.node') } catch {}"
const MODE = ['--mode', 'serial']

const NEEDED = {
  empty: { 'index.js': EAGER, 'a.node': '' },
  'empty-lazy': { 'index.js': LAZY, 'a.node': '' },
  'empty-no-entry': { 'a.node': '' },
  unbuilt: { 'index.js': EAGER, 'binding.gyp': '{}' },
  'unbuilt-lazy': { 'index.js': LAZY, 'binding.gyp': '{}' },
}
const HARMLESS = {
  'empty-with-fallback': { 'index.js': FALLS_BACK, 'build/Release/a.node': '' },
  'unbuilt-with-fallback': { 'index.js': FALLS_BACK, 'binding.gyp': '{}' },
  'one-good-build': { 'index.js': '', 'prebuilds/a.abi1.node': '', 'prebuilds/a.napi.node': binary() },
  so: { 'index.js': '', 'a.so': binary() },
  optional: NEEDED.empty,
}

function appWith(packages) {
  const files = Object.entries(packages).flatMap(([name, own]) =>
    Object.entries({ 'package.json': { name, version: '1.0.0' }, ...own }).map(([file, content]) => [
      `node_modules/${name}/${file}`,
      content,
    ]),
  )
  return tree({
    'package.json': { name: 'app', optionalDependencies: { optional: '1' } },
    ...Object.fromEntries(files),
  })
}

test('each way of not loading fails, and can be recorded', async () => {
  const cwd = appWith(NEEDED)
  const { exitCode, result } = await scanJson(cwd, [...MODE, '--record', 'known.json'])
  const failed = result.cells.filter(({ ok }) => !ok).map(({ backend }) => backend)
  expect([exitCode, failed.sort()]).toEqual([1, Object.keys(NEEDED).sort()])
  const again = await scan(cwd, [...MODE, '--expect', 'known.json'])
  expect([again.exitCode, again.stderr]).toEqual([0, expect.stringMatching(/^\[\d\/5\] empty-lazy: /m)])
})

test('an addon that is optional, has a fallback or has one build that loads does not', async () => {
  const { exitCode, result } = await scanJson(appWith(HARMLESS), MODE)
  const loaded = result.scan.flatMap(({ binaries }) => binaries.map((file) => file.split('node_modules/')[1]))
  expect([exitCode, result.scan.length, loaded]).toEqual([0, 5, ['one-good-build/prebuilds/a.napi.node', 'so/a.so']])
})

test('a binary that only a call loads is loaded on each runtime', async () => {
  const cwd = appWith({ lazy: { 'index.js': LAZY, 'a.node': binary() } })
  const other = join(cwd, 'node')
  writeFileSync(other, `#!/bin/sh\nexec "${process.execPath}" --no-addons "$@"\n`, { mode: 0o755 })
  const { exitCode, result } = await scanJson(cwd, [...MODE, '--runtime', process.execPath, '--runtime', other])
  expect([exitCode, result.cells.map(({ ok }) => ok)]).toEqual([1, [true, false]])
  expect(result.scan[0].runtimeProblems).toEqual([
    { runtime: result.cells[1].runtime, problem: expect.stringMatching(/^a\.node cannot be loaded/) },
  ])
})
