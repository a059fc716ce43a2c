import { expect, test } from 'vitest'
import { diagnose } from '../../../harness/diagnose/diagnose.js'
import { addonProject } from '../../e2e/check/support.js'
import { isomatrixJson } from '../../support/cli.js'

async function trialOfRun(binary, mode, call = '() => 1') {
  const cwd = addonProject(binary, { 'w.cjs': `require('addon')\nmodule.exports = ${call}` })
  const { result } = await isomatrixJson(['run', 'w.cjs', '--mode', mode, '--workers', '2'], { cwd })
  return result.cells[0]
}

test.for([
  { code: 'not-context-aware', mode: 'main-first', remedy: /NODE_MODULE_INIT/ },
  { code: 'unloaded-code', mode: 'sequential', remedy: /nodelete/ },
])('a trial of `run` is enough to name $code', async ({ code, mode, remedy }) => {
  const diagnosis = await diagnose({ trial: await trialOfRun(code, mode), mode })
  expect(diagnosis).toMatchObject({ code, evidence: expect.stringContaining('addon.node'), doubt: null })
  expect(await diagnosis.advise({ isOwn: false, workloadThrows: false })).toEqual({
    remedy: expect.stringMatching(remedy),
    workaround: { text: expect.stringContaining('main thread'), tested: false },
  })
})

test('a workload that throws beside a healthy addon gets no cause and no workaround', async () => {
  const trial = await trialOfRun('not-context-aware-fixed', 'threads', "() => { throw new Error('mine') }")
  const diagnosis = await diagnose({ trial, mode: 'threads' })
  expect([trial.outcome, diagnosis.code]).toEqual(['failed', 'unknown'])
  const situation = { isOwn: false, workloadThrows: false }
  expect(await diagnosis.advise(situation)).toEqual({ workaround: null, remedy: expect.stringMatching(/maintainer/) })
  expect((await diagnosis.advise({ ...situation, mayBeWorkload: true })).remedy).toMatch(/outside ctx\.tmpDir/)
})
