// Cells whose subject is a command, run and recorded like any other.
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { resolveConfig } from '../../../harness/plan/config/resolve.js'
import { commandCell } from '../../../harness/plan/matrix/build.js'
import { readRecord } from '../../../harness/record/read.js'
import { runCells } from '../../../harness/run/run-cells.js'

const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'isomatrix-test-')))
afterAll(() => rmSync(cwd, { recursive: true }))
writeFileSync(join(cwd, 'w.mjs'), 'export default () => 1')
const config = await resolveConfig({ workloads: ['w.mjs'] }, { baseDir: cwd, env: {} })
const cellOf = (name, argv, runtime = config.runtimes[0]) =>
  commandCell(config, runtime, config.backends[0], { name, cwd, argv })

test('commands pass, exit and crash, and are recorded', async () => {
  const cells = [
    cellOf('passes', ['pwd']),
    cellOf('exits', ['sh', '-c', 'exit 3']),
    { ...cellOf('expected', ['sh', '-c', 'kill -SEGV $$']), expected: { outcome: 'crashed' } },
    cellOf('missing', ['no-such-program']),
  ]
  const out = join(cwd, 'run')
  await runCells(cells, { seed: 1, out })
  expect(readRecord(out).result.cells).toMatchObject([
    { id: 'default/command/passes', mode: 'command', ok: true, stdout: `${cwd}\n` },
    { ok: false, outcome: 'exited', exitCode: 3 },
    { ok: true, outcome: 'crashed', signal: 'SIGSEGV' },
    { ok: false, message: expect.stringContaining('"no-such-program" was not found') },
  ])
})

test("the cell's runtime is the first node on PATH, whatever its name", async () => {
  const path = join(cwd, 'other-runtime')
  writeFileSync(path, '#!/bin/sh\necho other', { mode: 0o755 })
  const cell = cellOf('sh', ['sh', '-c', 'node'], { path, label: 'node 99.0.0' })
  expect((await runCells([cell], { seed: 1, out: null })).cells).toMatchObject([{ stdout: 'other\n' }])
})

test('no workload can be run in the mode command', async () => {
  const resolving = resolveConfig({ workloads: ['w.mjs'], modes: ['command'] }, { baseDir: cwd, env: {} })
  await expect(resolving).rejects.toThrow(/"command"/)
})
