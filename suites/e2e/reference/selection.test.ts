import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { LAYER_NAMES } from '../../../harness/reference/layers/table.js'
import { settingsFrom } from '../../../harness/reference/settings.js'
import { lacks, packageWithout, quietly, scenario } from './support.js'

const work = (t) => t.work()

describe.skipIf(lacks(...LAYER_NAMES))('selection', () => {
  test.each([
    ['', '', 'native'],
    ['auto', '', 'native'],
    ['threadsafe', '', 'native'],
    ['forksafe', '', 'tbb'],
    [' Safe ', '', 'tbb'],
    ['auto', 'workqueue', 'workqueue'],
    ['threadsafe', 'workqueue, OpenMP', 'openmp'],
    ['forksafe', 'openmp native workqueue', 'workqueue'],
    ['safe', 'workqueue,openmp,wasm', 'wasm'],
    ['js', 'tbb', 'js'],
  ])('"%s" with priority "%s" picks %s', async (word, priority, layer) => {
    expect(await scenario({ ISOMATRIX_LAYER: word, ISOMATRIX_LAYER_PRIORITY: priority }, work)).toEqual(quietly(layer))
  })

  test('waits for the first call, and then stands', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: 'no such layer' }, (t) => {
      process.env.ISOMATRIX_LAYER = 'workqueue'
      const first = t.work()
      process.env.ISOMATRIX_LAYER = 'tbb'
      return [first, t.work()]
    })
    expect(run).toEqual(quietly(['workqueue', 'workqueue']))
  })

  test('four racing threads that prefer different layers and sizes get one of each', async () => {
    const run = await scenario({}, (t) => {
      const workerData = new Int32Array(new SharedArrayBuffer(4))
      const race = (t) => {
        Atomics.add(workerData, 0, 1)
        while (Atomics.load(workerData, 0) < 4) Atomics.wait(workerData, 0, Atomics.load(workerData, 0), 1)
        return `${t.work({ serial: true })} ${t.getNumThreads()}`
      }
      const start = (layer, index) =>
        t.inThread(race, {
          workerData,
          env: { ISOMATRIX_LAYER_PRIORITY: layer, ISOMATRIX_NUM_THREADS: `${index + 1}` },
        })
      return Promise.all(['native', 'tbb', 'openmp', 'workqueue'].map(start))
    })
    expect(run).toEqual(quietly(Array(4).fill(expect.stringMatching(/^(native|tbb|openmp|workqueue) [1-4]$/))))
    expect(new Set(run.value).size).toBe(1)
  })

  test('a thread that needs another layer than its process has is told so', async () => {
    const run = await scenario({}, async (t) => [
      t.work(),
      await t.inThread((t) => t.errorOf(t.work), { env: { ISOMATRIX_LAYER: 'forksafe' } }),
    ])
    expect(run).toEqual(quietly(['native', expect.stringContaining('already selected the native layer')]))
  })

  test('a binary that does not load costs one layer, and its name never falls back', async () => {
    const root = packageWithout()
    writeFileSync(join(root, `dist/native/${process.platform}-${process.arch}/tbb.node`), 'not a binary')
    expect(await scenario({ ISOMATRIX_LAYER: 'forksafe' }, work, { root })).toEqual(quietly('workqueue'))
    expect(await scenario({ ISOMATRIX_LAYER: 'tbb' }, (t) => t.errorOf(t.work), { root })).toEqual(
      quietly(expect.stringMatching(/^The tbb layer cannot load: .*apt-get install libtbb-dev/)),
    )
  })
})

test('without native binaries the kernels run on js, unless native is named', async () => {
  const root = packageWithout('native')
  expect(await scenario({}, work, { root })).toEqual(quietly('js'))
  expect(await scenario({ ISOMATRIX_LAYER: 'native' }, (t) => t.errorOf(t.work), { root })).toEqual(
    quietly(expect.stringMatching(/^The native layer cannot load: .*Install Rust/)),
  )
})

test.each([
  ['ISOMATRIX_LAYER', 'omp', 'auto, threadsafe, forksafe, safe, native, tbb, openmp'],
  ['ISOMATRIX_LAYER', 'constructor', 'one of'],
  ['ISOMATRIX_LAYER_PRIORITY', 'safe', 'native, tbb, openmp'],
  ['ISOMATRIX_NUM_THREADS', '0', 'from 1 to 1024'],
  ['ISOMATRIX_NUM_THREADS', '2.5', 'whole number'],
  ['ISOMATRIX_NUM_THREADS', '1025', 'from 1 to 1024'],
  ['ISOMATRIX_ON_FORK', 'ignore', 'abort, throw'],
  ['ISOMATRIX_FORK_GUARD', '0', 'on, off'],
])('%s=%s is refused with what to set', (variable, value, advice) => {
  expect(() => settingsFrom({ [variable]: value })).toThrow(new RegExp(`"${value}" in ${variable}\\. .*${advice}`))
})
