// `check` gives a clean answer only for workloads that loaded the target that was asked for.
import { expect, test } from 'vitest'
import { project } from '../../support/cli.js'
import { addonProject, checkJson, verdicts } from './support.js'
import { everyWayGets, versionsSeen, WAYS_TO_LOAD } from './ways-to-load.js'

const SMALL = ['--repeat', '1', '--workers', '1', '--iterations', '1']
const FORK = ['--mode', 'fork', ...SMALL]
const TWO_KITES = {
  'node_modules/kite/index.js': 'exports.version = 1',
  'new/package.json': '{ "name": "kite" }',
  'new/index.js': 'exports.version = 2',
}

test('every way of loading gets the target, not the copy that the project has', async () => {
  const cwd = project({ ...TWO_KITES, ...WAYS_TO_LOAD })
  const { result } = await checkJson(cwd, ['./new', 'ways/*', '--mode', 'threads', ...SMALL])
  expect(versionsSeen(result)).toEqual(everyWayGets(2, ['threads']))
  expect(result.notices.join()).not.toMatch(/never loaded|not the target/)
})

test('a workload that only requires the target runs without hooks, even in a package of the same name', async () => {
  const cwd = project({
    ...TWO_KITES,
    'package.json': '{ "name": "kite", "exports": "./own.js" }',
    'own.js': 'exports.version = 3',
    'plain.cjs': `module.exports = (ctx) => {
      ctx.metric('version', require('kite').version)
      ctx.metric('hooked', Number(/preload/.test(process.env.NODE_OPTIONS)))
    }`,
  })
  const { cells } = await checkJson(cwd, ['./new', 'plain.cjs', ...FORK])
  expect(cells['default/fork/plain'].metrics).toMatchObject({ version: { max: 2 }, hooked: { max: 0 } })
})

test.for([
  { does: 'nothing', source: 'module.exports = () => 1', says: 'never loaded the target' },
  { does: 'only resolves it', source: "module.exports = () => require.resolve('addon')", says: 'never loaded' },
  { does: 'loads another copy', source: "module.exports = () => require('./old/node_modules/addon')", says: 'a copy' },
])('a workload that $does tests no calls', async ({ source, says }) => {
  const cwd = addonProject('data-race-fixed', { 'w.cjs': source, 'old/node_modules/addon/index.js': '' })
  const { result } = await checkJson(cwd, ['addon', 'w.cjs', ...FORK])
  expect(result.notices.join()).toContain(says)
  expect(result.check.callsTested).toBe(false)
  expect(verdicts(result)['Vitest forks']).toBe('not-tested')
})

test('a binary that loads late is tested only by a workload that loads it, in a child if it likes', async () => {
  const cwd = addonProject('data-race-fixed', {
    'node_modules/addon/index.js': "exports.open = () => require('./addon.node')",
    'shallow.cjs': "require('addon')\nmodule.exports = () => 1",
    'open.cjs': "require('addon').open().sum(1)",
    'deep.cjs':
      "module.exports = () => void require('child_process').execFileSync(process.execPath, [__dirname + '/open.cjs'])",
  })
  const answer = async (...workloads) => {
    const { result } = await checkJson(cwd, ['addon', ...workloads, ...FORK])
    return result.check.uses.find(({ use }) => use === 'Vitest forks')
  }
  expect(await answer()).toMatchObject({ verdict: 'not-tested', detail: expect.stringContaining('binary') })
  expect(await answer('shallow.cjs')).toMatchObject({ verdict: 'not-tested' })
  expect(await answer('shallow.cjs', 'deep.cjs')).toMatchObject({ detail: '0 of 1 trials in fork' })
})
