// Runs that do not end, with published packages and real runners. The first run downloads the packages.
import { readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { exec } from '../e2e/exec/support.js'
import { projectWith } from '../support/addon-project.js'
import { project } from '../support/cli.js'

async function projectUsing(dependencies, files, allowScripts = false) {
  const specs = Object.entries(dependencies).map(([name, version]) => ({ name, version }))
  const installed = await installInCache(specs, { allowScripts })
  const cwd = realpathSync(project({ 'package.json': JSON.stringify({ name: 'app', dependencies }), ...files }))
  symlinkSync(join(installed, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

async function findingOf(cwd, command) {
  await exec(command, { cwd, flags: ['--timeout', '20s', '--reporter', 'json=report.json'], env: { VITEST: '' } })
  return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).findings[0]
}

test('file locks starve the pool, and the larger pool that is advised cures it', async () => {
  const jobs = `const { open } = require('node:fs/promises')
    const flock = require('node:util').promisify(require('fs-ext').flock)
    for (let job = 0; job < 6; job++)
      open('jobs.log', 'a').then((log) => flock(log.fd, 'ex').then(() => log.write('done')).then(() => log.close()))`
  const cwd = await projectUsing({ 'fs-ext': '2.1.1' }, { 'jobs.cjs': jobs }, true)
  const { cause, culprit, callSite, fixes } = await findingOf(cwd, ['node', 'jobs.cjs'])
  expect([cause.code, culprit.package, callSite]).toEqual(['pool-starved', 'fs-ext', { file: 'jobs.cjs', line: 4 }])
  expect((await exec(['node', 'jobs.cjs'], { cwd, env: fixes[0].env })).exitCode).toBe(0)
})

test("a dependency's workers hold Mocha open, and the advised flag ends it", async () => {
  const spec = `const { getCurveFromName } = require('ffjavascript')
    it('makes a curve', async () => void (await getCurveFromName('bn128'))).timeout(15_000)`
  const cwd = await projectUsing({ mocha: '10.8.2', ffjavascript: '0.2.63' }, { 'curve.spec.cjs': spec })
  const { cause, culprit, callSite, fixes } = await findingOf(cwd, ['mocha', 'curve.spec.cjs'])
  expect([cause.code, culprit.package, callSite]).toEqual([
    'held-open',
    'ffjavascript',
    { file: 'curve.spec.cjs', line: 2 },
  ])
  expect((await exec(['mocha', 'curve.spec.cjs', fixes.at(-1).runnerFlag], { cwd })).exitCode).toBe(0)
})

test("a package's interval holds a script open", async () => {
  const script = "new (require('hot-shots'))({ mock: true, maxBufferSize: 100 })"
  const cwd = await projectUsing({ 'hot-shots': '7.4.2' }, { 'stats.cjs': script })
  const { cause, culprit } = await findingOf(cwd, ['node', 'stats.cjs'])
  expect([cause.code, cause.suspected, culprit.package]).toEqual(['held-open', false, 'hot-shots'])
})

// Both runners drop the blank lines and the comment, or add lines of their own.
const LEAKING =
  "const one = 1\n\n\n\n// A comment.\n\n\ntest('leaks', async () => { const two = one + 1\n\n\n  setInterval(() => two, 1000)\n"

test("the line of a timer is the one that the user wrote, under Jest's transform", async () => {
  const cwd = projectWith('faults', { 'a.test.js': `${LEAKING}})` })
  const { callSite, fixes } = await findingOf(cwd, ['node', 'node_modules/jest/bin/jest.js'])
  expect([callSite, fixes.at(-1).runnerFlag]).toEqual([{ file: 'a.test.js', line: 11 }, '--forceExit'])
})

test("the same under Vitest's, in a test that never ends", async () => {
  const cwd = projectWith('faults', { 'a.test.ts': `${LEAKING}await new Promise(() => {}) }, 0)` })
  const { callSite } = await findingOf(cwd, [
    'node',
    'node_modules/vitest/vitest.mjs',
    'run',
    '--globals',
    '--pool=threads',
  ])
  expect(callSite).toEqual({ file: 'a.test.ts', line: 11 })
})
