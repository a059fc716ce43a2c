import { chmodSync, lstatSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { recordKnownFaults } from '../../../harness/record/known-faults.js'
import { project } from '../../support/cli.js'

test('--record writes through a link, and keeps a private file private', () => {
  const folder = project({ 'shared.json': '' })
  const [shared, recordFile] = [join(folder, 'shared.json'), join(folder, 'known.json')]
  chmodSync(shared, 0o600)
  symlinkSync('shared.json', recordFile)
  recordKnownFaults({ complete: true, exitCode: 0, findings: [], cells: [], notices: [] }, { recordFile }, null)
  expect(JSON.parse(readFileSync(shared, 'utf8')).faults).toEqual([])
  expect([lstatSync(recordFile).isSymbolicLink(), lstatSync(shared).mode & 0o777]).toEqual([true, 0o600])
})

test.for(['\n', '\r\n'])('--record keeps each comment, with its entry if that is still there: %j', (ending) => {
  const earlier = [
    '// Ask in #native before adding to this.',
    '{ "formatVersion": 3, "faults": [',
    '  { "signature": "c", "package": "p" }, // Fixed in 2.0.',
    '  /* Only at exit. */',
    '  { "signature": "b", "package": "p" },',
    '  { "signature": "gone", "package": "p" } // Reported in May.',
    '] }',
  ]
  const recordFile = join(project({ 'known.json': earlier.join(ending) }), 'known.json')
  const faults = ['a', 'b', 'c'].map((signature) => ({ signature, package: 'p' }))
  const result = { complete: true, exitCode: 0, findings: [], cells: [], notices: [] }
  for (const _ of ['first', 'again']) {
    recordKnownFaults(result, { recordFile }, { faults, clashes: [] })
    expect(readFileSync(recordFile, 'utf8').split('\n')).toEqual([
      '// Ask in #native before adding to this.',
      '// Reported in May.',
      '{',
      '  "formatVersion": 3,',
      '  "faults": [',
      '    {"signature":"a","package":"p"},',
      '    /* Only at exit. */',
      '    {"signature":"b","package":"p"},',
      '    // Fixed in 2.0.',
      '    {"signature":"c","package":"p"}',
      '  ]',
      '}',
      '',
    ])
  }
})
