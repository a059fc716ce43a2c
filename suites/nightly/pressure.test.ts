// The faults that need pressure and take seconds to confirm, each beside its fixed twin.
import { expect, test } from 'vitest'
import { addonProject, checkJson, fixtureText } from '../e2e/check/support.js'
import { isomatrixJson, project } from '../support/cli.js'

const leaking = (resource) => `require('addon').${resource}(); module.exports = () => 1`
const LEAK = { cause: 'leak-per-worker', mode: 'recycle' }

const CASES = [
  {
    name: 'a Buffer without a reference',
    cause: 'collected-while-in-use',
    mode: 'collect',
    message: /Use after free of a Buffer/,
  },
  { name: 'a narrow race', cause: 'data-race', binary: 'narrow-race', mode: 'hammer', message: /SIGSEGV/ },
  { name: '1 MB per worker', ...LEAK, workload: leaking('memory'), message: /leaves [\d.]+ [KM]iB of memory behind/ },
  { name: 'a thread per worker', ...LEAK, workload: leaking('thread'), message: /leaves 1 thread behind/ },
  { name: 'a descriptor per worker', ...LEAK, workload: leaking('descriptor'), message: /leaves 1 descriptor behind/ },
]

test.for(CASES)('$name is $cause', async ({ cause, binary = cause, mode, workload, message }) => {
  const files = { 'calls.cjs': workload ?? fixtureText(`causes/${binary}.cjs`) }
  const args = ['addon', 'calls.cjs', '--mode', mode, '--workload', 'calls']
  const { result } = await checkJson(addonProject(binary, files), args)
  expect(result.cells[0].message).toMatch(message)
  const [finding] = result.check.findings
  expect(finding.cause).toMatchObject({ code: cause, suspected: false, workaround: { text: expect.any(String) } })
  expect(finding.reproduction.failures).toBeGreaterThan(0)

  const fixed = await checkJson(addonProject(`${binary}-fixed`, files), args)
  expect(fixed.result.cells.map(({ outcome }) => outcome)).toEqual(['passed'])
})

test.for([
  ['memory', /Each call adds [\d.]+ [KM]iB of memory/],
  ['descriptor', /Each call adds 1 descriptor/],
  ['handle', /Each call leaves 1 descriptor that only a garbage collection frees/],
])('%s taken in each call is a notice', async ([resource, notice]) => {
  const cwd = addonProject('leak-per-worker', {
    'calls.cjs': `module.exports = () => void require('addon').${resource}()`,
  })
  const { result } = await isomatrixJson(['run', 'calls.cjs', '--mode', 'recycle'], { cwd })
  expect(result.cells[0]).toMatchObject({
    outcome: 'passed',
    notices: expect.arrayContaining([expect.stringMatching(notice)]),
  })
})

test('a fault that the collector brings on in another mode is not blamed on that mode', async () => {
  // The second evaluation makes garbage enough for a collection, and its work waits for a slow job ahead of it.
  const cwd = addonProject('collected-while-in-use', {
    'calls.cjs': `const { sum } = require('addon')
      process.evaluations = (process.evaluations ?? 0) + 1
      module.exports = () => {
        if (process.evaluations > 1) for (let i = 0; i < 4; i++) require('node:crypto').pbkdf2('', '', 1e5, 8, 'sha256', () => {})
        const total = sum(Buffer.alloc(16384, 1))
        if (process.evaluations > 1) for (let i = 0; i < 5000; i++) Buffer.alloc(16384, 2)
        return total
      }`,
  })
  const flags = ['--mode', 'reevaluate', '--workload', 'calls', '--workers', '1', '--iterations', '2']
  const { result } = await checkJson(cwd, ['addon', 'calls.cjs', ...flags])
  expect(result.cells[0].cause?.code).toBe('collected-while-in-use')
})

test('hammer stops before calls that each keep a descriptor reach the limit', async () => {
  const cwd = project({ 'opens.cjs': "module.exports = () => void require('node:fs').openSync(__filename)" })
  const { result } = await isomatrixJson(['run', 'opens.cjs', '--mode', 'hammer'], { cwd })
  expect(result.cells[0]).toMatchObject({ outcome: 'passed', notices: [expect.stringContaining('piled up')] })
})

test.for([
  ['call', "module.exports = () => void require('addon').descriptor()", 'passed'],
  ['worker', leaking('descriptor'), 'leaked'],
])('with --workers 1, recycle knows a descriptor for each %s', async ([, calls, outcome]) => {
  const cwd = addonProject('leak-per-worker', { 'calls.cjs': calls })
  const args = ['run', 'calls.cjs', '--mode', 'recycle', '--workers', '1', '--iterations', '2']
  expect((await isomatrixJson(args, { cwd })).result.cells[0].outcome).toBe(outcome)
})

test('collect reaches the last iteration when collections are slow, or says that it did not', async () => {
  const calls = `const { sum } = require('addon')
    globalThis.heap = Array.from({ length: 1e6 }, (_, index) => ({ index }))
    module.exports = async ({ iteration }) => (iteration === 9 ? sum(Buffer.alloc(16384, 1)) : 0)`
  async function run(binary, ...flags) {
    const cwd = addonProject(binary, { 'calls.cjs': calls })
    return (await isomatrixJson(['run', 'calls.cjs', '--mode', 'collect', ...flags], { cwd })).result.cells[0]
  }
  expect((await run('collected-while-in-use')).message).toMatch(/Use after free of a Buffer/)
  // The faulty twin could crash before the time for collections has run out.
  const { notices } = await run('collected-while-in-use-fixed', '--iterations', '500', '--timeout', '10s')
  expect(notices).toContainEqual(expect.stringContaining('without a collection'))
})
