// The causes that the modes with pressure find. suites/nightly/pressure.test.ts has the slower cases.
import { describe, expect, test } from 'vitest'
import { whyNoWatcher } from '../../../harness/host/watcher.js'
import { isomatrixJson, project } from '../../support/cli.js'
import { addonProject, check, checkJson, fixtureText } from './support.js'

const SMALL = ['--workers', '1', '--iterations', '3']
const calling = (binary, cause = binary) => addonProject(binary, { 'calls.cjs': fixtureText(`causes/${cause}.cjs`) })

test('calls that crash when they overlap are not-reentrant, and pass in collect', async () => {
  const args = ['addon', 'calls.cjs', '--mode', 'overlap,collect', ...SMALL]
  const { cells, result } = await checkJson(calling('not-reentrant'), args)
  expect(Object.keys(cells)).toEqual(['default/overlap/calls', 'default/collect/calls'])
  expect(cells['default/overlap/calls']).toMatchObject({
    outcome: 'crashed',
    cause: { code: 'not-reentrant', suspected: false, workaround: { tested: true } },
  })
  expect(cells['default/collect/calls'].outcome).toBe('passed')
  expect(result.check.findings[0].reproduction.failures).toBeGreaterThan(0)
})

test.skipIf(whyNoWatcher())('a Buffer that async work does not hold is a use after free in collect', async () => {
  const cwd = calling('collected-while-in-use')
  const { cells } = await isomatrixJson(['run', 'calls.cjs', '--mode', 'collect', ...SMALL], { cwd })
  expect(cells['default/collect/calls']).toMatchObject({
    outcome: 'crashed',
    message: expect.stringContaining('Use after free of a Buffer'),
    notices: [],
  })
})

test.for([
  ['not-reentrant', 'overlap'],
  ['collected-while-in-use', 'collect'],
])('the fixed twin of %s passes in %s', async ([cause, mode]) => {
  const cwd = calling(`${cause}-fixed`, cause)
  const { cells } = await isomatrixJson(['run', 'calls.cjs', '--mode', mode, ...SMALL], { cwd })
  expect(cells[`default/${mode}/calls`]).toMatchObject({ outcome: 'passed', compared: true })
})

test('an error that needs overlapping calls fails run, and is a notice in check', async () => {
  const cwd = addonProject('not-reentrant', {
    'calls.cjs': "module.exports = () => require('addon/alone')()",
    'node_modules/addon/alone.js': `const { twice } = require('.')
      let busy = false
      module.exports = async () => {
        if (busy) throw new Error('Busy')
        busy = true
        await twice(1)
        busy = false
      }`,
  })
  const flags = ['calls.cjs', '--mode', 'overlap', '--repeat', '1', ...SMALL]
  expect((await isomatrixJson(['run', ...flags], { cwd })).cells['default/overlap/calls'].outcome).toBe('failed')
  const { exitCode, cells } = await checkJson(cwd, ['addon', ...flags])
  expect(cells['default/overlap/calls'].notices).toEqual([expect.stringContaining('overlap (Error: Busy)')])
  expect(exitCode).toBe(0)
})

test('a call that cannot be made twice limits the modes that repeat calls, and is no fault', async () => {
  const cwd = project({
    'once.cjs': `module.exports = (ctx) => require('node:fs/promises').mkdir([ctx.tmpDir + '/', ctx.worker, ctx.iteration].join(''))`,
  })
  const { cells } = await isomatrixJson(['run', 'once.cjs', '--mode', 'overlap,hammer,recycle', ...SMALL], { cwd })
  expect(Object.values(cells).map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'passed'])
  expect(cells['default/hammer/once'].notices).toEqual([expect.stringContaining('made again')])
  expect(cells['default/recycle/once'].metrics['growthPerWorker.bytes'].count).toBe(1)
})

describe('a race that crashes in another function each time', () => {
  async function findings(...flags) {
    const cwd = addonProject('scattered-race', {
      'calls.cjs': "const { echo } = require('addon')\nmodule.exports = () => echo(1)",
    })
    return (await checkJson(cwd, ['addon', 'calls.cjs', '--mode', 'hammer', '--jobs', '2', ...flags])).result.findings
  }

  test('is one finding, which every run of its script confirms', async () => {
    expect(await findings()).toMatchObject([{ cause: { code: 'data-race' }, reproduction: { failures: 5, runs: 5 } }])
  })

  test('is recorded place by place', async () => {
    const found = await findings('--repeat', '3', '--record', 'known.json')
    expect(new Set(found.map(({ symptoms }) => symptoms.length))).toEqual(new Set([0]))
  })
})

test('check refuses to hammer a target that it only loads', async () => {
  const { exitCode, stderr } = await check(addonProject('narrow-race'), ['addon', '--mode', 'hammer'])
  expect(stderr).toContain('Add a workload')
  expect(exitCode).toBe(2)
})
