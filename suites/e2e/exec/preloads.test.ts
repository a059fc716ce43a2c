// The preloads reach every Node of a command, stay out where they are forbidden, and a process without them is named.
import { expect, test } from 'vitest'
import { project } from '../../support/cli.js'
import { exec, FAULTS } from './support.js'
import { requireOf } from './watcher/support.js'

const HEALTHY = 'isomatrix: No crash or hang seen.'
const NAPI = { flags: ['--sanitizer', 'napi'] }
const PERMISSION = process.allowedNodeEnvironmentFlags.has('--permission')
  ? '--permission'
  : '--experimental-permission'
const loading = () => project({ 'load.cjs': `${FAULTS}; console.log(process.title)` })

test.for([
  ['sets NODE_OPTIONS', 'NODE_OPTIONS=--title=mine node load.cjs', 'mine'],
  ['passes on only NODE_OPTIONS', 'env -i NODE_OPTIONS="$NODE_OPTIONS" "$NODE" --title=strict load.cjs', 'strict'],
  ['gives an empty environment', 'env -i "$NODE" --title=empty load.cjs', 'empty'],
])('a script that %s is still watched', async ([, script, title]) => {
  const run = await exec(['sh', '-c', script], { ...NAPI, cwd: loading(), env: { NODE: process.execPath } })
  expect([run.exitCode, run.stdout, run.stderr]).toEqual([0, title, HEALTHY])
  expect(run.cell.main.binaries).toEqual([expect.stringMatching(/faults\.node$/)])
})

test('a broken rule is found in a child with an environment of its own', async () => {
  const code = `child_process.spawnSync(process.execPath, ['-e', process.argv[1]], { env: {} })`
  const run = await exec(['node', '-e', code, `${requireOf('misuse')}.deletedReference()`], NAPI)
  expect([run.exitCode, run.cell.faults[0].misuse?.rule]).toEqual([1, 'after-delete'])
})

test('a program that is not Node keeps the environment that it was given', async () => {
  expect((await exec(['env', '-i', 'ONLY=this', '/usr/bin/env'])).stdout).toBe('ONLY=this')
})

test.for([
  ['the command', ['node', PERMISSION, '-p', '1'], {}],
  ['the command, untraced', ['node', PERMISSION, '-p', '1'], { ISOMATRIX_TRACE: 'off' }],
  ['a script', ['sh', '-c', `node ${PERMISSION} -p 1`], {}],
  ["a script's NODE_OPTIONS", ['sh', '-c', `NODE_OPTIONS="$NODE_OPTIONS ${PERMISSION}" node -p 1`], {}],
])("Node's permission model works when %s asks for it", async ([, command, env]) => {
  const run = await exec(command, { env })
  expect([run.exitCode, run.stdout]).toEqual([0, '1'])
})

test.for([
  [[], 'a crash would be seen'],
  [NAPI.flags, "Node-API's rules were not checked in it"],
])('with %j, a process that loads an addon unwatched is named', async ([flags, consequence]) => {
  const sandboxed = `node --no-warnings ${PERMISSION} --allow-fs-read='*' --allow-addons load.cjs a-secret`
  const run = await exec(['sh', '-c', `node load.cjs; ${sandboxed}`], { flags, cwd: loading() })
  expect(run.exitCode).toBe(0)
  expect(run.cell.notices).toEqual([
    expect.stringContaining(`\`node load.cjs\` loaded faults.node unwatched: ${consequence}`),
  ])
})
