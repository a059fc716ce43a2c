// Node-API's rules on published addons. The first run downloads them.
import { expect, test } from 'vitest'
import { checkCase } from '../e2e/check/real-addons.js'

const options = { timeout: 15 * 60_000 }
const WATCHED = ['--mode', 'handover,threads', '--sanitizer', 'napi', '--workers', '3', '--iterations', '2']

/** Those that use the most of Node-API: references, async work, thread-safe functions and finalizers. */
const LAWFUL = {
  'bcrypt@6.0.0': 'bcrypt.cjs',
  'classic-level@3.0.0': 'classic-level.cjs',
  'rolldown@1.6.0': 'rolldown.cjs',
  'sharp@0.35.6': 'sharp.cjs',
  'snappy@7.4.4': 'snappy.cjs',
}

test.for(Object.entries(LAWFUL))('%s breaks no rule', options, async ([name, workload]) => {
  const { result } = await checkCase({ package: name, workload }, [...WATCHED, '--repeat', '1'])
  expect(result.cells.map(({ outcome }) => outcome)).toEqual(['passed', 'passed', 'passed', 'passed'])
})

test('onnxruntime-node 1.21.0 is flagged by rule', options, async () => {
  const entry = { package: 'onnxruntime-node@1.21.0', workload: 'onnxruntime.cjs' }
  const [cell] = (await checkCase(entry, ['--mode', 'handover', '--workload', 'load'])).result.cells
  expect(cell.faults.find(({ misuse }) => misuse).misuse.rule).toBe('other-environment')
  expect(cell.cause.code).toBe('shared-handle')
})

test('lightningcss 1.29.1 still crashes when watched', options, async () => {
  const entry = { package: 'lightningcss@1.29.1', workload: 'lightningcss.cjs' }
  const [cell] = (await checkCase(entry, ['--mode', 'handover', '--workload', 'lightningcss'])).result.cells
  expect(cell).toMatchObject({ outcome: 'crashed', cause: { code: 'unloaded-code' } })
})
