import { expect, test } from 'vitest'
import { LAYER_NAMES } from '../../../harness/reference/layers/table.js'
import { describeLayers, quietly, scenario, THREADED } from './support.js'

const NOT_THREAD_SAFE = {
  value: undefined,
  signal: 'SIGABRT',
  stderr: expect.stringMatching(/^.*workqueue layer is not thread-safe.*$/),
}

describeLayers(THREADED, (layer) => {
  const env = { ISOMATRIX_LAYER: layer }

  test('as many threads work as the pool size and the mask allow', async () => {
    const run = await scenario(env, (t) => {
      // TBB promises no more than its limit, and not that many.
      const count = () => t.countThreads(process.env.ISOMATRIX_LAYER === 'tbb' ? 1 : t.getNumThreads())
      return [count(), ...[2, 1, 3].map((mask) => t.setNumThreads(mask) ?? count())]
    })
    const seen = (limit) => (layer === 'tbb' ? expect.toSatisfy((count) => count >= 1 && count <= limit) : limit)
    expect(run).toEqual(quietly([3, 2, 1, 3].map(seen)))
  })

  test("a mask is its own thread's, and must fit the pool", async () => {
    const run = await scenario(env, async (t) => {
      t.setNumThreads(2)
      const errors = [0, 4, 1.5].map((mask) => t.errorOf(() => t.setNumThreads(mask)))
      return [await t.inThread((t) => t.getNumThreads()), t.getNumThreads(), ...errors]
    })
    expect(run).toEqual(quietly([3, 2, ...Array(3).fill(expect.stringMatching(/from 1 to 3.*ISOMATRIX_NUM_THREADS/))]))
  })

  test('works with one thread', async () => {
    const run = await scenario({ ...env, ISOMATRIX_NUM_THREADS: '1' }, (t) => [t.work(), t.countThreads(1)])
    expect(run).toEqual(quietly([layer, 1]))
  })

  test('a spawn while the pool is busy neither blocks, warns nor disturbs it', async () => {
    const run = await scenario(env, async (t) => {
      t.countThreads(3)
      const busy = t.meetAsync(2)
      await t.poolIsBusy()
      const before = t.threadIds()
      const words = [t.echo('main'), await t.inThread((t) => t.echo('worker'))]
      const after = t.threadIds()
      // Only now can the region end, so a spawn that waited for it would never have returned.
      t.meet(2, { serial: true })
      await busy
      return { words, lost: before.filter((id) => !after.includes(id)), threads: t.countThreads(3) }
    })
    expect(run).toEqual(quietly({ words: ['main', 'worker'], lost: [], threads: 3 }))
  })
})

describeLayers(['js', 'wasm'], (layer) => {
  test('has one thread, whatever the pool size', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer }, (t) => [
      t.getNumThreads(),
      t.errorOf(() => t.setNumThreads(2)),
    ])
    expect(run).toEqual(quietly([1, expect.stringContaining(`The ${layer} layer has no pool`)]))
  })
})

describeLayers(LAYER_NAMES, (layer) => {
  test('parallel parent, 20 spawned parallel children at once, parallel parent', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer }, async (t) => [
      t.work(),
      ...(await Promise.all(Array.from({ length: 20 }, () => t.inProgram((t) => t.work())))),
      t.work(),
    ])
    expect(run).toEqual(quietly(Array(22).fill(layer)))
  })
})

const nest = (t) => t.nest(4)
const overlap = (t) => Promise.all([1, 2].map(() => t.inThread((t) => t.meet(2) ?? t.work())))

describeLayers(['native', 'openmp', 'tbb'], (layer) => {
  test('regions may nest', async () => {
    expect(await scenario({ ISOMATRIX_LAYER: layer }, nest)).toEqual(quietly(16))
  })

  test('regions may overlap', async () => {
    expect(await scenario({ ISOMATRIX_LAYER: layer }, overlap)).toEqual(quietly([layer, layer]))
  })
})

describeLayers(['workqueue'], (layer) => {
  const env = { ISOMATRIX_LAYER: layer, ISOMATRIX_NUM_THREADS: '1' }

  test('nested regions abort, saying why', async () => {
    expect(await scenario(env, nest)).toEqual(NOT_THREAD_SAFE)
  })

  test('overlapping regions abort, saying why', async () => {
    expect(await scenario(env, overlap)).toEqual(NOT_THREAD_SAFE)
  })

  test('threads may take turns', async () => {
    const run = await scenario(env, async (t) => [t.work(), await t.inThread((t) => t.work()), await t.workAsync()])
    expect(run).toEqual(quietly(Array(3).fill(layer)))
  })
})

describeLayers(['openmp'], (layer) => {
  test('the vendor is GNU when gcc built it', async () => {
    expect(await scenario({ ISOMATRIX_LAYER: layer }, (t) => t.threadingVendor())).toEqual(quietly('GNU'))
  })

  test('eight float32 inputs of 2^20 elements fit in stacks of 100K', async () => {
    const run = await scenario({ ISOMATRIX_LAYER: layer, OMP_STACKSIZE: '100K' }, (t) => {
      const out = t.hypot([1, 1, 1, 1, 2, 2, 2, 3].map((value) => new Float32Array(2 ** 20).fill(value)))
      return [out.length, out.every((value) => value === 5), t.countThreads(3)]
    })
    expect(run).toEqual(quietly([2 ** 20, true, 3]))
  })
})
