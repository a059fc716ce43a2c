import { expect, test } from 'vitest'
import { narrow } from '../../../../harness/packages/try-fixes/fewest-files.js'
import { nodesToTry } from '../../../../harness/packages/try-fixes/nodes.js'
import { pinFor } from '../../../../harness/packages/try-fixes/pin.js'
import { project } from '../../../support/cli.js'

test('Nodes are tried from this major, then upwards, then downwards', () => {
  const published = ['20.9.0', '22.1.0', '22.5.0', '23.1.0', '24.1.0', '24.3.0', '25.0.0', '26.2.0', '28.0.0-rc.1']
  expect(nodesToTry('24.1.0', published)).toEqual(['24.3.0', '26.2.0', '22.5.0'])
  expect(nodesToTry('20.9.0', published)).toEqual(['22.5.0', '24.3.0', '26.2.0'])
  expect(nodesToTry('20.9.0', published, '>=24')).toEqual(['24.3.0', '26.2.0'])
  expect(nodesToTry('20.9.0', published, '23')).toEqual(['23.1.0'])
})

test.each([[[0]], [[3, 4]], [[0, 5, 12]]])('narrows 13 files down to %j', async (needed) => {
  let fewest = []
  const all = Array.from({ length: 13 }, (_, index) => index)
  for await (const kept of narrow(all, async (some) => needed.every((one) => some.includes(one)))) fewest = kept
  expect(fewest).toEqual(needed)
})

test.each([
  ['npm@10.0.0', 'npm install --save-exact kite@2.0.0', ['"overrides": { "kite": "2.0.0" }']],
  ['pnpm@9.0.0', 'pnpm add --save-exact kite@2.0.0', ['"pnpm": { "overrides": { "kite": "2.0.0" } }']],
  ['pnpm@10.9.0', 'pnpm add --save-exact kite@2.0.0', ['overrides:', '  "kite": 2.0.0']],
  ['yarn@4.0.0', 'yarn add --exact kite@2.0.0', ['"resolutions": { "kite": "2.0.0" }']],
])('%s gets a command, and an override if another package objects', (packageManager, add, override) => {
  const folder = project({ 'package.json': JSON.stringify({ packageManager }) })
  const own = { folder, range: '^1', isOwn: true }
  const pin = (...askers) => pinFor({ name: 'kite', version: '1.0.0', askers }, '2.0.0', folder)
  expect(pin(own, { range: '*', isOwn: false }).lines).toEqual([add])
  expect(pin({ range: '*', isOwn: false }).lines).toEqual(override)
  expect(pin(own, { range: '^1', isOwn: false })).toEqual({ text: expect.stringContaining(add), lines: override })
})
