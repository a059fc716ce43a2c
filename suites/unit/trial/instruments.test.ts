import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { attachInstruments, collectEvidence } from '../../../harness/trial/instruments/table.js'
import { instrumentFaults } from '../../../harness/verdict/evidence.js'
import { ProcessFacts } from '../../../harness/verdict/process-facts.js'
import { project } from '../../support/cli.js'

const both = { sanitizer: 'thread', instruments: ['address', 'thread'] }

test("each of a cell's instruments adds to its launch once, and keeps what was there", async () => {
  const env = { LD_PRELOAD: 'own.so', TSAN_OPTIONS: 'verbosity=1' }
  expect(await attachInstruments({ sanitizer: null }, env, null)).toEqual({ env, additions: [], fixedAddresses: false })
  expect(await attachInstruments(both, env, '/area')).toEqual({
    fixedAddresses: true,
    additions: ['LD_PRELOAD', 'TSAN_OPTIONS', 'TSAN_OPTIONS', 'LD_PRELOAD', 'ASAN_OPTIONS', 'ASAN_OPTIONS'].map(
      (variable) => expect.objectContaining({ variable }),
    ),
    env: {
      LD_PRELOAD: expect.stringMatching(/^[^:]*libasan\.so:[^:]*libtsan\.so:own\.so$/),
      TSAN_OPTIONS: expect.stringMatching(/:verbosity=1:stack_trace_format="[^"]+":log_path="\/area\/tsan"$/),
      ASAN_OPTIONS: expect.stringMatching(/:log_path="\/area\/asan"$/),
    },
  })
})

test('each instrument gives its own evidence', async () => {
  const folder = project()
  writeFileSync(join(folder, 'tsan.7'), 'WARNING: ThreadSanitizer: data race\nSUMMARY: a race\n')
  writeFileSync(join(folder, 'asan.8'), 'ERROR: AddressSanitizer: heap-use-after-free\nSUMMARY: a bad read\n')
  expect(instrumentFaults(await collectEvidence(both, folder, new ProcessFacts()))).toMatchObject([
    { outcome: 'failed', pid: 7, message: 'a race' },
    { outcome: 'failed', pid: 8, message: 'a bad read' },
  ])
})
