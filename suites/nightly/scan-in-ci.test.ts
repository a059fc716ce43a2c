// What a CI job does with `scan`: baselines, shards and records.
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { checkJson } from '../e2e/check/support.js'
import { addon, answers, appWith, binary, scan, scanJson, tree } from '../e2e/scan/support.js'
import { fixture, isomatrix, isomatrixJson } from '../support/cli.js'
import { letCellsWrite } from '../support/view.js'

const QUICK = ['--mode', 'sequential', '--repeat', '1']

test("a baseline excuses a package's own faults, through an upgrade, and no others", async () => {
  const cwd = appWith({ '@acme/crashy': 'unloaded-code', calm: undefined, one: 'clash', two: 'clash' })
  const exitCode = async (...flags) => (await scan(cwd, [...QUICK, ...flags])).exitCode
  await exitCode('--record', 'known.json')
  expect(JSON.parse(readFileSync(join(cwd, 'known.json'), 'utf8'))).toMatchObject({
    faults: expect.arrayContaining([
      expect.objectContaining({ signature: 'unloaded @acme/crashy', package: '@acme/crashy' }),
    ]),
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
      'test/calm.test.cjs': "require('node:test')('sums', () => { require('calm').sum(1) })",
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

test('a released baseline of two copies of a package covers a third version', async () => {
  const cwd = appWith({ crashy: 'unloaded-code' })
  const file = join(cwd, 'known.json')
  const { packages, ...rest } = JSON.parse(readFileSync(fixture('records/release-a7eba0c/scan-faults.json'), 'utf8'))
  const copies = { 'crashy@0.1.0': packages.faults, 'crashy@0.2.0': packages.addon }
  writeFileSync(file, JSON.stringify({ ...rest, packages: copies }))
  expect((await scan(cwd, [...QUICK, '--expect', file])).exitCode).toBe(0)
})

test('a shard in which nothing loads fails if the addon is needed, and otherwise only if skips are forbidden', async () => {
  const throwing = addon('node_modules/calm', 'calm', undefined, { main: 'index.js' })
  const cwd = appWith({ calm: undefined }, { ...throwing, 'node_modules/calm/index.js': "throw new Error('no')" })
  const exitCode = async (...flags) => (await scan(cwd, [...QUICK, '--shard', '1/1', ...flags])).exitCode
  expect(await exitCode()).toBe(1)
  writeFileSync(join(cwd, 'package.json'), '{ "name": "app", "optionalDependencies": { "calm": "1" } }')
  expect([await exitCode(), await exitCode('--no-skips')]).toEqual([0, 3])
})

const SERIAL = ['--mode', 'serial', '--repeat', '1']

/** A package that loads its binary at its first call, with a workload that makes that call. */
const lazy = (name, built, load = "require('./a.node')") => ({
  ...addon(`node_modules/${name}`, name, built, { main: 'index.js' }),
  [`node_modules/${name}/index.js`]: `exports.go = () => { ${load} }`,
  [`${name}.cjs`]: `module.exports = () => require('${name}').go()`,
})

test.for([[[]], [['--shard', '3/3']]])('a binary that loads at the first call can clash: %j', async ([flags]) => {
  const config = { 'isomatrix.config.json': { packages: { one: ['one.cjs'] } } }
  const cwd = appWith({ one: 'clash', two: 'clash' }, { ...lazy('one', 'clash'), ...config })
  const { result } = await scanJson(cwd, [...SERIAL, ...flags])
  expect([result.exitCode, result.clashes.length]).toEqual([1, 2])
})

test('each package that is not loaded with the others is named, and is no clash', async () => {
  const cwd = appWith(
    { calm: undefined, other: undefined },
    {
      ...lazy('uncalled'),
      'node_modules/plain/package.json': { name: 'plain' },
      'node_modules/plain/index.js': '',
      'plain.cjs': "module.exports = () => void require('plain')",
      ...lazy('dying'),
      'node_modules/dying/index.js': "require('./a.node'); process.on('exit', () => process.abort())",
      'isomatrix.config.json': { packages: { plain: ['plain.cjs'] } },
    },
  )
  const { result } = await scanJson(cwd, SERIAL)
  expect(result.clashes).toEqual([])
  expect(result.gaps).toEqual([
    expect.stringMatching(/^dying was not loaded with the others.*fault/),
    expect.stringMatching(/^plain was not loaded with the others.*no binary/),
  ])
  expect(result.notices).toEqual(expect.arrayContaining(result.gaps))
})

test("a workload that cannot load is not the package's fault, and no baseline holds or excuses it", async () => {
  const cwd = appWith({ calm: undefined }, { 'w.cjs': "require('./typo')" })
  await scan(cwd, [...SERIAL, '--record', 'old.json'])
  writeFileSync(join(cwd, 'isomatrix.config.json'), '{ "packages": { "calm": ["w.cjs"] } }')
  const { exitCode, stdout } = await scan(cwd, [...SERIAL, '--record', 'new.json'])
  expect.soft([exitCode, existsSync(join(cwd, 'new.json'))]).toEqual([1, false])
  expect.soft(stdout).toMatch(/workload for calm 1.0.0 cannot be loaded.*broken workload.*new.json was not written/s)
  expect.soft(stdout).not.toContain('Faults in')
  expect((await scan(cwd, [...SERIAL, '--expect', 'old.json'])).exitCode).toBe(1)
})

test('a baseline still holds once the shipped workload no longer fits', async () => {
  const cwd = tree({
    'package.json': {},
    ...addon('node_modules/bufferutil', 'bufferutil', 'unloaded-code', { main: 'index.js', version: '4.0.9' }),
    'node_modules/bufferutil/index.js': "require('./a.node'); exports.mask = exports.unmask = () => {}",
  })
  const flags = ['--for', 'worker-pool', '--repeat', '1']
  await scan(cwd, [...flags, '--record', 'known.json'])
  writeFileSync(join(cwd, 'node_modules/bufferutil/package.json'), '{ "name": "bufferutil", "version": "99.0.0" }')
  const { result } = await scanJson(cwd, [...flags, '--expect', 'known.json'])
  expect(result.cells.filter(({ ok }) => !ok).map(({ id }) => id)).toEqual([])
})

test.for(['scan', 'check'])('a resumed %s knows each way in which a cell had failed', async (command) => {
  letCellsWrite()
  const cwd = appWith(
    { calm: undefined },
    {
      'isomatrix.config.json': { packages: { calm: ['w.cjs'] } },
      'w.cjs': `require('calm')
        const fs = require('node:fs')
        module.exports = () => {
          if (require('node:worker_threads').isMainThread) return
          fs.appendFileSync(__dirname + '/pids', process.pid + ' ')
          if (parseInt(fs.readFileSync(__dirname + '/pids', 'utf8')) === process.pid) throw new Error('first')
          process.kill(process.pid, 'SIGSEGV')
        }`,
    },
  )
  const flags = ['--mode=threads', '--repeat=2', '--jobs=1', '--out=run']
  const recorded = async (file, ...more) => {
    const args = [...flags, '--record', file, ...more]
    await (command === 'scan'
      ? scan(cwd, args)
      : checkJson(cwd, ['calm', 'w.cjs', '--workers=1', '--iterations=1', ...args]))
    return JSON.parse(readFileSync(join(cwd, file), 'utf8')).faults.map(({ signature }) => signature)
  }
  const whole = await recorded('whole.json')
  expect(whole).toHaveLength(2)
  expect(await recorded('resumed.json', '--resume')).toEqual(whole)
})
