import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { fetchNode } from '../../scripts/lib/node-versions.mjs'
import { isomatrix, project } from '../support/cli.js'
import { heldProject, queued, until } from './support.js'

test('a job that Slurm ends at its time limit says so, also from a folder with % in its name', async () => {
  const run = heldProject('slurm', 1)
  const runner = run.start('--batch-retries=0', '--out=100%j')
  await until(run.calls).toBe('a')
  await execa('scontrol', ['update', `JobId=${await queued()}`, 'EndTime=now+1'])
  expect((await runner).exitCode).toBe(4)
  const { cells } = JSON.parse(readFileSync(join(run.cwd, '100%j/result.json'), 'utf8'))
  expect(cells[0]).toMatchObject({ outcome: 'harness-error', message: expect.stringContaining('its time limit') })
})

test('a job that Slurm ends for its memory says so', async () => {
  const run = heldProject('slurm', 1)
  const runner = run.start('--batch-retries=0', '--executor-arg=--mem=20M', '--executor-arg=--acctg-freq=task=1')
  expect((await runner).exitCode).toBe(4)
  expect(run.result().cells[0]).toMatchObject({
    outcome: 'harness-error',
    message: expect.stringContaining('ran out of memory'),
  })
})

test("the newest Node's workers start under the data limit that Torque makes of the job's mem", async () => {
  const node = await fetchNode('newest')
  const cwd = project({
    'a.mjs': `import assert from 'node:assert'
      import { readFileSync } from 'node:fs'
      export default () => assert.match(readFileSync('/proc/self/limits', 'utf8'), /Max data size +\\d/)`,
  })
  // Slurm's qsub sets no such limit, so this one sets it as Torque does, and the job inherits it.
  const { stdout: qsub } = await execa('sh', ['-c', 'command -v qsub'])
  const limiting = `#!/bin/sh
    megabytes=$(echo "$*" | sed 's/.*mem=\\([0-9]*\\)mb.*/\\1/')
    ulimit -d $((megabytes * 1024)) && exec ${qsub} "$@"`
  writeFileSync(join(cwd, 'qsub'), limiting, { mode: 0o755 })
  const args = ['run', 'a.mjs', '--mode=threads', '--workers=4', '--iterations=1', '--executor=pbs', '--runtime', node]
  const { exitCode, stdout } = await isomatrix(args, { cwd, env: { PATH: `${cwd}:${process.env.PATH}` } })
  expect(exitCode, stdout).toBe(0)
})
