// Whether a misuse of Node-API needs a worker decides the uses that it counts against, and the advice.
import { expect, test } from 'vitest'
import { execJson, projectWith } from '../../support/addon-project.js'
import { answers, appWith, scanJson } from './support.js'

const scanOf = (name, flags) => {
  const files = {
    'isomatrix.config.json': { packages: { addon: ['calls.cjs'] } },
    'calls.cjs': `module.exports = require('addon').${name}`,
  }
  return scanJson(appWith({ addon: 'misuse' }, files), flags)
}
const changesIn = ({ findings }) => findings.flatMap(({ fixes }) => fixes.flatMap(({ change }) => change ?? []))

test.for([
  ['releasedFunction', 'faults', []],
  ['sharedReference', 'no-faults-seen', ['processes', 'one-worker']],
])('%s', async ([name, inProcesses, changes]) => {
  const { exitCode, result } = await scanOf(name, ['--mode', 'fork,handover'])
  expect(answers(result).addon).toMatchObject({ 'worker-pool': 'faults', 'vitest-forks': inProcesses })
  expect([exitCode, [...new Set(changesIn(result))]]).toEqual([1, changes])
})

test('one that needs no worker is found for a use without threads too', async () => {
  const { exitCode, result } = await scanOf('releasedFunction', ['--for', 'child-process', '--repeat', '1'])
  expect([exitCode, answers(result).addon]).toEqual([1, { 'child-process': 'faults' }])
})

test("a command's misuse within one thread gets no advice to leave threads", async () => {
  const cwd = projectWith('misuse', {
    'main.cjs': `new (require('node:worker_threads').Worker)("require('fast').releasedFunction()", { eval: true })`,
  })
  const { cell } = await execJson(cwd, ['--sanitizer', 'napi', '--', 'node', 'main.cjs'])
  expect(cell.cause).toMatchObject({ code: 'used-after-teardown', workaround: null })
})
