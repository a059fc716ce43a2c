// What a CI job does with `scan`: baselines, shards and records.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkJson } from '../check/support.js'
import { addon, answers, appWith, binary, scan, scanJson, tree } from '../scan/support.js'
import { isomatrix, isomatrixJson } from '../support/cli.js'

const QUICK = ['--mode', 'sequential', '--repeat', '1']

test("a baseline excuses a package's own faults, through an upgrade, and no others", async () => {
  const cwd = appWith({ '@acme/crashy': 'unloaded-code', calm: undefined, one: 'clash', two: 'clash' })
  const exitCode = async (...flags) => (await scan(cwd, [...QUICK, ...flags])).exitCode
  await exitCode('--record', 'known.json')
  expect(JSON.parse(readFileSync(join(cwd, 'known.json'), 'utf8'))).toMatchObject({
    packages: { '@acme/crashy': { faults: [{ cell: 'sequential/load', outcome: 'crashed' }] }, calm: { faults: [] } },
    clashes: [['one', 'two']],
  })
  writeFileSync(
    join(cwd, 'node_modules/@acme/crashy/package.json'),
    '{ "name": "@acme/crashy", "version": "1.0.1", "main": "a.node" }',
  )
  expect(await exitCode('--expect', 'known.json')).toBe(0)

  cpSync(binary('unloaded-code').copy, join(cwd, 'node_modules/calm/a.node'))
  cpSync(
    tree({ ...addon('added', 'added', 'unloaded-code'), ...addon('three', 'three', 'clash') }),
    join(cwd, 'node_modules'),
    { recursive: true },
  )
  const { result } = await scanJson(cwd, [...QUICK, '--expect', 'known.json'])
  const failed = new Set(result.cells.filter(({ ok }) => !ok).map(({ backend }) => backend))
  expect([result.exitCode, [...failed]]).toEqual([1, ['added', 'calm', 'all together']])
})

test('merged shards give the whole table, and their record can be reported and replayed', async () => {
  const cwd = appWith({ crashy: 'unloaded-code', one: 'clash', two: 'clash' })
  const shards = ['1', '2', '3', '4', '5']
  const codes = []
  for (const index of shards)
    codes.push((await scan(cwd, [...QUICK, '--shard', `${index}/5`, '--out', index])).exitCode)
  expect(codes).toEqual([1, 0, 0, 1, 0])
  const { result } = await isomatrixJson(['merge', ...shards, '--out', 'all'], { cwd })
  expect([result.exitCode, Object.keys(answers(result)), result.clashes.length]).toEqual([
    1,
    ['crashy', 'one', 'two'],
    2,
  ])
  expect((await isomatrix(['report', 'all'], { cwd })).stdout).toMatch(
    /one 1.0.0 and two 1.0.0: each loads alone.*crashy 1.0.0: unsafe/s,
  )
  const replayed = await isomatrixJson(['replay', 'all'], { cwd })
  expect(replayed.result.cells.map(({ outcome }) => outcome)).toEqual(['crashed', 'crashed', 'crashed'])
})

test('a package that crashes as it loads fails the scan, and a test file can make the calls', async () => {
  const cwd = appWith(
    { calm: undefined },
    {
      ...addon('node_modules/fatal', 'fatal', undefined, { main: 'index.js' }),
      'node_modules/fatal/index.js': 'process.abort()',
      'isomatrix.config.json': { packages: { calm: 'test/*.test.cjs' } },
      'test/calm.test.cjs': "require('node:test')('loads', () => { require('calm') })",
    },
  )
  const { result } = await scanJson(cwd, ['--for', 'vitest-forks'])
  expect([result.exitCode, answers(result)]).toEqual([
    1,
    { calm: { 'vitest-forks': 'no-faults-seen' }, fatal: { 'vitest-forks': 'faults' } },
  ])
})

test('check takes a workspace by name', async () => {
  const cwd = tree({ 'package.json': { workspaces: ['packages/*'] }, ...addon('packages/core', '@acme/core') })
  const { result } = await checkJson(cwd, ['@acme/core', '--mode', 'serial'])
  expect(result.check.binaries).toEqual([join(cwd, 'packages/core/a.node')])
})

test('a baseline of two copies of a package covers a third version', async () => {
  const cwd = appWith({ crashy: 'unloaded-code' })
  const file = join(cwd, 'known.json')
  await scan(cwd, [...QUICK, '--record', file])
  const { packages, ...rest } = JSON.parse(readFileSync(file, 'utf8'))
  const copies = { 'crashy@0.1.0': { ...packages.crashy, faults: [] }, 'crashy@0.2.0': packages.crashy }
  writeFileSync(file, JSON.stringify({ ...rest, packages: copies }))
  expect((await scan(cwd, [...QUICK, '--expect', file])).exitCode).toBe(0)
})

test('a shard in which nothing loads fails only if skips are forbidden', async () => {
  const throwing = addon('node_modules/calm', 'calm', undefined, { main: 'index.js' })
  const cwd = appWith({ calm: undefined }, { ...throwing, 'node_modules/calm/index.js': "throw new Error('no')" })
  const exitCode = async (...flags) => (await scan(cwd, [...QUICK, '--shard', '1/1', ...flags])).exitCode
  expect([await exitCode(), await exitCode('--no-skips')]).toEqual([0, 3])
})
