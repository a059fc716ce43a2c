import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { PASSES } from './support.js'

const LABEL = `node ${process.versions.node}`
const SMALL = ['--workers=2', '--iterations=1', '--no-compare']

/** A project with a program that starts this Node with more flags. */
function withRuntime(flags, files) {
  const cwd = project({ ...files, 'my node': `#!/bin/sh\nexec '${process.execPath}' ${flags} "$@"\n` })
  chmodSync(join(cwd, 'my node'), 0o755)
  return cwd
}

test('each cell runs on its own runtime, which its id names, and a failure there is not excused', async () => {
  const cwd = withRuntime('--expose-gc', {
    'needs-gc.mjs': 'export default () => { gc() }',
    'isomatrix.config.json': JSON.stringify({ runtimes: [process.execPath, './my node', process.execPath] }),
  })
  const { result } = await isomatrixJson(['run', 'needs-gc.mjs', '--mode=serial', ...SMALL], { cwd })
  expect(result.cells.map(({ id, runtime, outcome }) => [id, runtime, outcome])).toEqual([
    [`default/serial/needs-gc@${LABEL}`, LABEL, 'failed'],
    [`default/serial/needs-gc@${LABEL} #2`, `${LABEL} #2`, 'passed'],
  ])
})

test('a mode that a runtime cannot do with an empty workload is skipped, with the reason', async () => {
  // Node's permission model forbids worker threads unless it is told to allow them.
  const model = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission'
  const net = process.allowedNodeEnvironmentFlags.has('--allow-net') ? '--allow-net' : ''
  const flags = `${model} ${net} '--allow-fs-read=*' '--allow-fs-write=*' --allow-child-process --allow-addons`
  const cwd = withRuntime(flags, { 'a.mjs': PASSES })
  const run = ['run', 'a.mjs', '--mode=serial,threads', '--runtime=./my node', ...SMALL]
  const { cells, exitCode } = await isomatrixJson(run, { cwd })
  expect([exitCode, cells['default/serial/a'].outcome]).toEqual([0, 'passed'])
  expect(cells['default/threads/a']).toMatchObject({
    outcome: 'skipped',
    message: expect.stringContaining(`${LABEL} cannot do the mode threads, even with an empty workload`),
  })
})

test.each([
  ['./missing', 'The runtime "./missing" in --runtime is not a program'],
  ['.', 'The runtime "." in --runtime is not a program'],
  ['a.mjs', 'The runtime "a.mjs" in --runtime is not a program'],
  ['./my node', 'is not a working Node: --version gave'],
])('the runtime %s is refused', async (path, message) => {
  const cwd = withRuntime('--no-such-flag', { 'a.mjs': PASSES })
  const { exitCode, stderr } = await isomatrix(['run', 'a.mjs', '--runtime', path], { cwd })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
})
