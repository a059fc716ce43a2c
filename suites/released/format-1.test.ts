// The sample is a real record of format version 1, with its paths and host renamed. Later versions must go on reading
// it, so it is never to be made anew.
import { appendFileSync, cpSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readRecord } from '../../harness/record/read.js'
import { fixture, isomatrixJson, project } from '../support/cli.js'

function sample() {
  const folder = realpathSync(project())
  cpSync(fixture('records/format-1'), folder, { recursive: true })
  return folder
}

test('the sample is reported, and its events alone give the same cells', async () => {
  const cwd = sample()
  const { exitCode, result } = await isomatrixJson(['report', 'run', '--reporter', 'pretty=report.txt'], { cwd })
  expect([exitCode, result.seed, result.complete]).toEqual([1, 7, true])
  expect(result.cells).toMatchObject([
    { id: 'default/serial/sum', outcome: 'passed', metrics: { 'sum.input': { values: [0, 1, 0, 1] } } },
    { id: 'default/serial/throws', outcome: 'failed', trials: { total: 2, unexpected: 2 } },
    { id: 'absent/serial/sum', outcome: 'skipped' },
    { id: 'absent/serial/throws', outcome: 'skipped' },
  ])
  rmSync(join(cwd, 'run/result.json'))
  expect(readRecord(join(cwd, 'run')).result.cells).toEqual(result.cells)
})

test('the sample replays in another folder, on another Node', async () => {
  const cwd = sample()
  appendFileSync(join(cwd, 'throws.mjs'), '\n')
  const { exitCode, result } = await isomatrixJson(['replay', 'run', '--repeat', '1'], { cwd })
  expect(result.cells).toMatchObject([{ id: 'default/serial/throws', message: expect.stringContaining('no luck') }])
  expect(result.notices).toContain(`${join(cwd, 'throws.mjs')} has changed since the recorded run.`)
  expect([exitCode, result.seed]).toEqual([1, 7])
})
