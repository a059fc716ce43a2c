import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test } from 'vitest'
import { startMixture } from '../../../../harness/map-reduce/mixture/mixture.js'
import { sampleProblem } from '../../../../harness/map-reduce/mixture/sample.js'
import { serialStep } from './serial-mixture.js'
import { MODES } from './support.js'

const SHAPE = { dimensions: 3, components: 4 }

async function start(options) {
  const mixture = await startMixture({ ...SHAPE, backend: 'js', mode: 'threads', workers: 2, ...options })
  onTestFinished(mixture.close)
  return mixture
}

/** The same shape, with each number standing for any that is within 1e-9 of it. */
function near(value) {
  if (typeof value === 'number') return expect.closeTo(value, 9)
  if (Array.isArray(value)) return value.map(near)
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, near(inner)]))
}

async function expectSerialAnswer(mixture, { data, model }, batch) {
  const { start, end } = batch ?? { start: 0, end: mixture.order.length }
  const points = [...mixture.order.subarray(start, end)].map((row) => [...data.subarray(row * 3, row * 3 + 3)])
  const { responsibilities, ...expected } = serialStep(points, model)
  expect((await mixture.step(model, batch)).value).toEqual(near(expected))
  expect([...mixture.responsibilities.subarray(start * 4, end * 4)]).toEqual(near(responsibilities.flat()))
}

describe.each(['js', 'native'])('the %s kernel', (backend) => {
  describe.each(MODES)('on %s', (mode) => {
    test.each([1, 2, 5])('%i workers give the serial answer, on all rows and on shuffled batches', async (workers) => {
      // 103 divides among no count of workers, and leaves a last batch of 3 rows.
      const problem = sampleProblem(workers, { ...SHAPE, rows: 103 })
      const mixture = await start({ data: problem.data, backend, mode, workers })
      await expectSerialAnswer(mixture, problem)
      const batches = mixture.shuffle(7, 25)
      expect(batches.map(({ start, end }) => end - start)).toEqual([25, 25, 25, 25, 3])
      for (const [index, batch] of batches.entries()) {
        const { model } = sampleProblem(100 + index, { ...SHAPE, rows: 0 })
        await expectSerialAnswer(mixture, { data: problem.data, model }, batch)
      }
    })
  })

  test('takes more workers than rows, and an empty batch', async () => {
    const problem = sampleProblem(1, { ...SHAPE, rows: 2 })
    const mixture = await start({ data: problem.data, backend, workers: 3 })
    await expectSerialAnswer(mixture, problem)
    const { value } = await mixture.step(problem.model, { start: 1, end: 1 })
    expect(value.statistics.map(({ count, mean }) => [count, mean])).toEqual(problem.model.map(({ mean }) => [0, mean]))
  })

  test('keeps its digits far from the origin, and where every density underflows', async () => {
    const data = Float64Array.of(1e9 + 999, 1e9 + 1001)
    const mixture = await start({ data, dimensions: 1, components: 1, backend })
    const { value } = await mixture.step([{ weight: 1, mean: [1e9], covariance: [[1]] }])
    expect(value.statistics).toEqual([{ count: 2, mean: [1e9 + 1000], scatter: [[2]] }])
    expect(value.logLikelihood).toBeCloseTo(-(999 ** 2 + 1001 ** 2) / 2 - Math.log(2 * Math.PI), 6)
  })
})

test('the native backend runs native code', async () => {
  const { data, model } = sampleProblem(1, { ...SHAPE, rows: 2 })
  const mixture = await start({ data, backend: 'native', workers: 1 })
  mixture.order[0] = 2
  await expect(mixture.step(model)).rejects.toThrow('The data has no row 2.')
  expect(readFileSync('/proc/self/maps', 'utf8')).toContain('map-reduce.node')
})

test('a shuffle is a permutation that depends on its seed alone', async () => {
  const mixture = await start({ data: new Float64Array(3 * 50), workers: 1 })
  const [first, other, again] = [1, 2, 1].map((seed) => mixture.shuffle(seed, 10) && [...mixture.order])
  expect(again).toEqual(first)
  expect(other).not.toEqual(first)
  expect(first.toSorted((a, b) => a - b)).toEqual([...first.keys()])
})

test('a covariance that is not positive definite is refused', async () => {
  const mixture = await start({ data: new Float64Array(2), dimensions: 1, components: 1, workers: 1 })
  await expect(mixture.step([{ weight: 1, mean: [0], covariance: [[0]] }])).rejects.toThrow('positive definite')
})
