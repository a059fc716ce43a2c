import { expect, test } from 'vitest'
import { expectKnownToStayKnown, KNOWN_CASES } from './known-cases.js'
import { appOf, runUnder } from './support.js'

test.for(KNOWN_CASES.filter(({ quick }) => quick))(
  'under $command a known fault stays known, and a new one fails (stripped: $strip)',
  expectKnownToStayKnown,
)

test('a crash that was known only in workers is new once it needs none, even if only threads are checked', async () => {
  const crashing = (when) => `const addon = require('addon')\nmodule.exports = () => void (${when} && addon.segfault())`
  const cwd = appOf('faults', {
    'workers.cjs': crashing("!require('node:worker_threads').isMainThread"),
    'always.cjs': crashing('true'),
  })
  const check = async (workload, ...flags) =>
    (await runUnder('check', cwd, { workload, mode: 'threads', flags: ['--repeat', '1', ...flags] })).exitCode
  await check('workers', '--record', 'workers.json')
  expect(await check('always', '--expect', 'workers.json', '--record', 'both.json')).toBe(1)
  expect(await check('always', '--expect', 'both.json')).toBe(0)
})
