// Every shipped workload, against the oldest and the newest version that it claims.
import { execa } from 'execa'
import minVersion from 'semver/ranges/min-version.js'
import { afterAll, beforeAll, describe, test } from 'vitest'
import { SHIPPED_VERSIONS } from '../../harness/packages/shipped/table.js'
import { isomatrixJson, project } from '../support/cli.js'

const ENDS = { oldest: (range) => minVersion(range).version, newest: (range) => range }
// Many calls make garbage enough for a collection, which crashes some of these versions even in `serial`.
const SMALL = ['--workers', '2', '--iterations', '2']
const ONCE = ['--workload', 'shipped', '--mode', 'serial,threads', '--repeat', '1', ...SMALL]

describe.for(Object.keys(ENDS))('the %s version', (end) => {
  const cleanups = []
  let cwd = ''
  afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())))

  beforeAll(async () => {
    const versions = Object.entries(SHIPPED_VERSIONS).map(([name, range]) => [name, ENDS[end](range)])
    const manifest = JSON.stringify({ dependencies: Object.fromEntries(versions) })
    cwd = project({ 'package.json': manifest }, (cleanup) => cleanups.push(cleanup))
    await execa('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
  }, 15 * 60_000)

  test.concurrent.for(Object.keys(SHIPPED_VERSIONS))('of %s', async (name, { expect }) => {
    const { exitCode, result, cells } = await isomatrixJson(['check', name, ...ONCE], { cwd })
    const [serial, threads] = [cells['default/serial/shipped'], cells['default/threads/shipped']]
    expect(serial.outcome, serial.message).toBe('passed')
    expect(result.check.callsTested, result.notices.join('\n')).toBe(true)
    expect(result.check.binaries).not.toEqual([])
    expect(threads, threads.message).toMatchObject({ outcome: 'passed', compared: true })
    expect(exitCode).toBe(0)
  })
})
