import { describe, expect, test } from 'vitest'
import { seededRandom } from '../../../harness/model/random.js'
import { hypot, hypotAsync, matmul, softmaxRows, sumOfSquares } from '../../../harness/reference/index.js'
import { LAYER_NAMES, LAYERS } from '../../../harness/reference/layers/table.js'
import * as problems from '../../../harness/reference/workloads/problems.js'
import { describeLayers, quietly, scenario } from './support.js'

describeLayers(LAYER_NAMES, (layer) => {
  test('reports itself after a kernel over a million elements, and not before', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer }, (t) => [t.errorOf(t.threadingLayer), t.work({}, 1_000_000)])
    expect(run).toEqual(quietly([expect.stringContaining('Call a kernel first'), layer]))
  })

  test('gives known answers, serial and parallel, sync and async', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer }, async (t) => {
      const doubles = (...values) => Float64Array.from(values)
      const answers = []
      for (const options of [{}, { serial: true }]) {
        for (const suffix of ['', 'Async']) {
          const call = async (kernel, ...args) => await t[kernel + suffix](...args, options)
          answers.push([
            await call('sumOfSquares', doubles(9, 1, -2, 3, 9).subarray(1, 4)),
            Object.is(await call('sumOfSquares', doubles()), 0),
            [...(await call('hypot', [Float32Array.of(3, 5), Float32Array.of(-4, 12)]))],
            [...(await call('hypot', [Float32Array.of()]))],
            [...(await call('softmaxRows', doubles(1000, 1000, 0, -Infinity), 2))],
            [
              ...(await call('matmul', doubles(1, 2, 3, 4), doubles(1, 0, 2, 0, 1, 3), {
                rows: 2,
                inner: 2,
                columns: 3,
              })),
            ],
          ])
        }
      }
      return answers
    })
    expect(run).toEqual(quietly(Array(4).fill([14, true, [5, 13], [], [0.5, 0.5, 1, 0], [1, 2, 8, 3, 4, 18]])))
  })

  test('an async call has its own copy of its input', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer }, (t) => {
      const values = new Float64Array(100_000).fill(2)
      const sum = t.sumOfSquaresAsync(values)
      values.fill(0)
      return sum
    })
    expect(run).toEqual(quietly(400_000))
  })

  test('refuses a request that does not fit its kernel, and goes on', () => {
    const loaded = LAYERS[layer].load(layer)
    const request = { kernel: 'sumOfSquares', shape: [], doubles: [Float64Array.of(2)], floats: [] }
    expect(() => loaded.run({ ...request, kernel: 'sum' }, 0, 'abort')).toThrow('No kernel named sum')
    expect(loaded.run(request, 0, 'abort')).toEqual(Float64Array.of(4))
  })
})

describe('bad arguments', () => {
  const four = new Float64Array(4)
  const long = new Float64Array(20_000)
  test.each([
    ['values must be a Float64Array', () => sumOfSquares([1, 2])],
    ['one or more Float32Arrays', () => hypot([])],
    ['one or more Float32Arrays', () => hypot([four])],
    ['one length, not 1, 2', () => hypot([new Float32Array(1), new Float32Array(2)])],
    ['columns must be a whole number', () => softmaxRows(four, 0)],
    ['not a whole number of rows of 3', () => softmaxRows(four, 3)],
    ['b must have 2 × 3 elements, not 4', () => matmul(four, four, { rows: 2, inner: 2, columns: 3 })],
    ['product is too large', () => matmul(long, long, { rows: 20_000, inner: 1, columns: 20_000 })],
  ])('%s', (message, call) => {
    expect(call).toThrow(message)
  })

  test('an async kernel rejects', async () => {
    await expect(hypotAsync([])).rejects.toThrow(TypeError)
  })
})

const { verify, ...makers } = problems

describe.each(Object.entries(makers))("the %s workload's check", (_, makeProblem) => {
  const problem = makeProblem(seededRandom(1))
  const right = Array.from(problem.expected)

  test.each([
    ['twice the tolerance off', right.with(-1, right.at(-1) * (1 + 2 * problem.tolerance))],
    ['NaN', right.with(0, Number.NaN)],
    ['a missing value', right.slice(1)],
  ])('fails on %s', (_, wrong) => {
    expect(verify(problem, right)).toBeGreaterThan(0)
    expect(() => verify(problem, wrong)).toThrow(`${problem.name} returned`)
  })
})
