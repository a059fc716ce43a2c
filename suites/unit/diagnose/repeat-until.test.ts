import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { repeatUntil } from '../../../harness/diagnose/extra-trials.js'

/** Attempts that take a few turns of the event loop, and count how many are in flight. */
function attempts(resultOf = (index) => index) {
  const seen = { started: 0, running: 0, peak: 0 }
  const attempt = async (index) => {
    seen.started++
    seen.peak = Math.max(seen.peak, ++seen.running)
    for (let turn = 0; turn <= index; turn++) await setImmediate()
    seen.running--
    return resultOf(index)
  }
  return { seen, attempt }
}

test.each([1, 3, 7])('with %i jobs, that many attempts run at once, up to the most allowed', async (jobs) => {
  const { seen, attempt } = attempts()
  expect(await repeatUntil({ most: 9, jobs }, attempt, () => false)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8])
  expect(seen.peak).toBe(jobs)
})

test('no attempt starts once there are enough, and those in flight are kept', async () => {
  const { attempt } = attempts()
  expect(await repeatUntil({ most: 9, jobs: 2 }, attempt, (all) => all.includes(0))).toEqual([0, 1])
})

test('attempts go on if a late result shows that there are not enough after all', async () => {
  const { attempt } = attempts()
  expect(await repeatUntil({ most: 4, jobs: 2 }, attempt, (all) => all.length === 1)).toEqual([0, 1, 2, 3])
})

test('an attempt that throws rejects the call, but only when no other is running', async () => {
  const { seen, attempt } = attempts((index) => (index === 0 ? Promise.reject(new Error('Broke.')) : index))
  await expect(repeatUntil({ most: 9, jobs: 3 }, attempt, () => false)).rejects.toThrow('Broke.')
  expect(seen).toMatchObject({ started: 3, running: 0 })
})
