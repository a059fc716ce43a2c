import { readdirSync } from 'node:fs'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { modesWhere } from '../../../../harness/model/modes.js'
import { resolveConfig } from '../../../../harness/plan/config/resolve.js'
import { cellsOf } from '../../../../harness/plan/matrix/build.js'
import { createTrialRunner } from '../../../../harness/trial/runner.js'
import { HEALTHY } from '../../../support/containment.js'

/** Runs healthy trials in every mode, two at a time, beside four busy processes that end with this one. */
export async function soak(trials) {
  const busy = Array.from({ length: 4 }, () =>
    execa('sh', ['-c', 'while kill -0 $PPID; do :; done'], { reject: false }),
  )
  const runner = createTrialRunner()
  onTestFinished(async () => {
    for (const hog of busy) hog.kill()
    await runner.close()
  })
  // The workload has no addon, so there is nothing to sweep.
  const modes = modesWhere(({ sweeps }) => !sweeps)
  const cells = cellsOf(await resolveConfig({ workloads: [HEALTHY], modes, workers: 2 }, { env: {} }))
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  const wrong = []
  let next = 0
  const runUntil = async (end) => {
    const lane = async () => {
      while (next < end) {
        const cell = cells[next % cells.length]
        const { outcome, message, compared } = await runner.run(cell, next++)
        if (outcome !== 'passed' || !compared) wrong.push(`${cell.id}: ${outcome}: ${message}`)
      }
    }
    await Promise.all([lane(), lane()])
    collect()
    const { heapUsed, external } = process.memoryUsage()
    return { descriptors: readdirSync('/proc/self/fd').length, bytes: heapUsed + external }
  }

  const warm = await runUntil(Math.max(cells.length, trials / 5))
  const end = await runUntil(trials)
  expect(wrong).toEqual([])
  expect(end.descriptors).toBeLessThanOrEqual(warm.descriptors)
  expect(end.bytes - warm.bytes).toBeLessThan(2 * 2 ** 20)
}
