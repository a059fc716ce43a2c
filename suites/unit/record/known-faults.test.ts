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
