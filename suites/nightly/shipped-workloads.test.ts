// Every shipped workload, against the oldest and the newest version that it claims.
import { join } from 'node:path'
import { execa } from 'execa'
import minVersion from 'semver/ranges/min-version.js'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { SHIPPED_VERSIONS } from '../../harness/packages/shipped/table.js'
import { isomatrixJson, project } from '../support/cli.js'

const ENDS = { oldest: (range) => minVersion(range).version, newest: (range) => range }
// better-sqlite3 13 needs Node 22. Version 12 has no binary in its package, so it is compiled, without optimising.
const RANGES = { ...SHIPPED_VERSIONS, ...(process.versions.napi < 10 && { 'better-sqlite3': '^12.0.0' }) }
const COMPILING = { CFLAGS: '-O0', CXXFLAGS: '-O0', npm_config_nodedir: join(process.execPath, '../..') }
// Many calls make garbage enough for a collection, which crashes some of these versions even in `serial`.
const SMALL = ['--workers', '2', '--iterations', '2']
const ONCE = ['--workload', 'shipped', '--repeat', '1', ...SMALL]
/** With two threads it loses events, or does not load, in some runs of plain Node too. */
const FAULTY_IN_THREADS = ['@parcel/watcher']
// Enough calls for leaks to be counted.
const GUARDED = '--workload shipped --repeat 1 --workers 2 --iterations 8 --sanitizer heap'.split(' ')
/** Real leaks, which valgrind shows too. */
const LEAKS = { 'classic-level': [expect.stringMatching(/^Nothing points to .*NewBloomFilterPolicy/)] }

describe.for(Object.keys(ENDS))('the %s version', (end) => {
  const cleanups = []
  let cwd = ''
  afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())))

  beforeAll(async () => {
    const versions = Object.entries(RANGES).map(([name, range]) => [name, ENDS[end](range)])
    const manifest = JSON.stringify({ dependencies: Object.fromEntries(versions) })
    cwd = project({ 'package.json': manifest }, (cleanup) => cleanups.push(cleanup))
    await execa('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
    await execa('npm', ['rebuild', 'better-sqlite3'], {
      cwd,
      env: { ...COMPILING, npm_config_build_from_source: 'true' },
    })
  }, 15 * 60_000)

  test.concurrent.for(Object.keys(SHIPPED_VERSIONS))('of %s', async (name, { expect }) => {
    const modes = FAULTY_IN_THREADS.includes(name) ? 'serial' : 'serial,threads'
    const { exitCode, result, cells } = await isomatrixJson(['check', name, '--mode', modes, ...ONCE], { cwd })
    const [serial, threads] = [cells['default/serial/shipped'], cells['default/threads/shipped']]
    expect(serial.outcome, serial.message).toBe('passed')
    expect(result.check.callsTested, result.notices.join('\n')).toBe(true)
    expect(result.check.binaries).not.toEqual([])
    if (modes !== 'serial') expect(threads, threads.message).toMatchObject({ outcome: 'passed', compared: true })
    expect(exitCode).toBe(0)
  })

  if (end === 'newest')
    test.concurrent.for(Object.keys(SHIPPED_VERSIONS))('of %s, under the guarded heap', async (name, { expect }) => {
      const modes = FAULTY_IN_THREADS.includes(name) ? 'serial,collect' : 'serial,threads,collect'
      const { result, exitCode } = await isomatrixJson(['check', name, ...GUARDED, '--mode', modes], { cwd })
      expect(result.findings.map(({ cause }) => cause?.evidence)).toEqual(LEAKS[name] ?? [])
      expect(result.cells.map(({ outcome }) => outcome)).not.toContain('skipped')
      expect(exitCode).toBe(name in LEAKS ? 1 : 0)
    })
})
