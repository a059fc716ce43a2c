import { expect, test } from 'vitest'
import { FIELDS, missing } from './fields.js'
import { sample } from './support.js'

test.for([
  ['run', 'run crashes.cjs --mode serial --reporter json=out/result.json'],
  ['exec', 'exec --reporter json=out/result.json node app.cjs'],
  ['check', 'check addon --mode sequential --workers 2 --repeat 1 --reporter json=out/result.json'],
  ['scan', 'scan --mode sequential --repeat 1 --reporter json=out/result.json'],
])('the JSON of %s has every documented field', async ([command, line]) => {
  const { text, recorded } = sample('release-a7eba0c', { addon: 'unloaded-code', faults: 'faults' })
  const { stderr } = await text(line)
  const result = recorded('out')
  expect(result.exitCode, stderr).toBe(1)
  expect(missing({ ...FIELDS[command], formatVersion: true, folder: true }, result)).toEqual([])
  // An empty list or a null would lack nothing.
  const crashed = result.cells.find(({ outcome }) => outcome === 'crashed')
  expect(crashed.stacks[0].nativeFrames).not.toEqual([])
  if (command === 'run' || command === 'exec') expect(crashed.culprit.package).toBe('faults')
  else expect(crashed.cause.code).toBe('unloaded-code')
})

test('a field that is gone is named', () => {
  const fields = { cells: { id: true, cause: { code: true } } }
  expect(missing(fields, { cells: [{ id: 'a', cause: null }, { cause: {} }] })).toEqual([
    '.cells[].id',
    '.cells[].cause.code',
  ])
})
