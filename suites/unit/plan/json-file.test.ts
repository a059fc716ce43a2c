import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { readManifest } from '../../../harness/installed/manifest.js'
import { loadConfig } from '../../../harness/plan/config/load.js'
import { readTimings } from '../../../harness/plan/cost/history.js'
import { readHostProfile } from '../../../harness/plan/cost/profile.js'
import { readKnownFaults } from '../../../harness/record/known-faults.js'
import { project } from '../../support/cli.js'

const FORMS = {
  plainly: (text) => text,
  'with a byte order mark': (text) => `\ufeff${text}`,
  'in UTF-16LE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'in UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'with CRLF, a comment and a trailing comma': (text) => `// note\r\n${text.replace(/}$/, ',\r\n}')}`,
  'with a comment in Latin-1': (text) => Buffer.concat([Buffer.from('// é\n', 'latin1'), Buffer.from(text)]),
}
const FAULT = { signature: 'crash a!é' }
const CELL = { workload: 'é', outcome: 'passed', totalDurationMs: 6, trials: { total: 2 }, workers: [] }

describe.each([
  ['a config', { out: 'é' }, (folder) => loadConfig(join(folder, 'package.json')), { out: 'é' }],
  ['package.json', { name: 'é' }, readManifest, { name: 'é' }],
  [
    'known faults',
    { formatVersion: 3, faults: [FAULT] },
    (folder) => readKnownFaults(join(folder, 'package.json'), '--expect'),
    { faults: [FAULT] },
  ],
  [
    'timings',
    { cells: [CELL] },
    (folder) => readTimings(join(folder, 'package.json')),
    [{ workload: 'é', trialMs: 3 }],
  ],
  [
    'a host profile',
    { speed: 2 },
    (baseDir) => readHostProfile({ value: 'package.json', baseDir, where: 'a test' }),
    { speed: 2 },
  ],
])('%s', (_, value, read, expected) => {
  const readFrom = async (content) => read(project({ 'package.json': content }))

  test.each(Object.keys(FORMS))('saved %s', async (form) => {
    expect(await readFrom(FORMS[form](JSON.stringify(value)))).toMatchObject(expected)
  })

  test('with a syntax error, which is placed', async () => {
    const message = expect.stringContaining('line 2, column 9: comma expected')
    await expect(readFrom('{\n "a": 1 "b": 2 }')).rejects.toMatchObject({ exitCode: 2, message })
  })
})

test('a package.json that npm reads is read: a repeated key, and an author in Latin-1', () => {
  const text = Buffer.from('{ "name": "a", "author": "é", "name": "b" }', 'latin1')
  expect(readManifest(project({ 'package.json': text })).name).toBe('b')
})

test('a setting in Latin-1 gets a warning with its place and the fix', async () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  await loadConfig(join(project({ 'c.json': Buffer.from('{ "out": "é" }', 'latin1') }), 'c.json'))
  expect(write.mock.calls).toEqual([[expect.stringMatching(/c\.json at line 1, column 10 .* Save the file as UTF-8/)]])
})

test('a signature that was pasted with other spaces is the same one', async () => {
  const faults = [{ signature: ' crash\u00a0a!b ' }]
  const folder = project({ 'known.json': JSON.stringify({ formatVersion: 3, faults }) })
  expect((await readKnownFaults(join(folder, 'known.json'), '--expect')).faults).toMatchObject([
    { signature: 'crash a!b' },
  ])
})
