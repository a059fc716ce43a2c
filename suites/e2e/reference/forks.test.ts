import { constants } from 'node:os'
import { describe, expect, test } from 'vitest'
import { nativeFile } from '../../../harness/host/paths.js'
import { LAYER_NAMES } from '../../../harness/reference/layers/table.js'
import { isomatrixJson, project } from '../../support/cli.js'
import { describeLayers, quietly, scenario, THREADED } from './support.js'

const ABORTED = { signal: constants.signals.SIGABRT }

describe.skipIf(nativeFile('process.node') === null)('fork(2)', () => {
  describeLayers(LAYER_NAMES, (layer) => {
    test('serial parent, 10 parallel children, parallel parent', async () => {
      const run = await scenario({ ISOMATRIX_LAYER: layer }, async (t) => {
        t.work({ serial: true })
        const children = []
        while (children.length < 10) children.push(await t.startChild(t.work))
        return [children.map((wait) => wait()), t.work()]
      })
      expect(run).toEqual(quietly([Array(10).fill({ value: layer }), layer]))
    })
  })

  describeLayers(THREADED, (layer) => {
    test('a child inherits the mask', async () => {
      const run = await scenario({ ISOMATRIX_LAYER: layer }, (t) => {
        t.setNumThreads(2)
        return t.inChild(() => [t.getNumThreads(), t.countThreads(2)])
      })
      expect(run).toEqual(quietly({ value: [2, 2] }))
    })
  })

  describeLayers(['native', 'openmp'], (layer) => {
    const env = { ISOMATRIX_LAYER: layer }
    const why = expect.stringMatching(new RegExp(`the ${layer} .*is not fork-safe.*ISOMATRIX_LAYER=forksafe`))

    test('after a parallel call, a child or grandchild that makes one aborts with one line', async () => {
      const run = await scenario(env, async (t) => [
        t.work(),
        await t.inChild(t.work),
        await t.inChild(t.workAsync),
        await t.inChild(() => t.inChild(t.work)),
        t.work(),
      ])
      expect(run.value).toEqual([layer, ABORTED, ABORTED, { value: ABORTED }, layer])
      expect(run.stderr.split('\n')).toEqual([why, why, why])
    })

    test('such a child may still make serial calls', async () => {
      const run = await scenario(env, async (t) => [t.work(), await t.inChild(() => t.work({ serial: true }))])
      expect(run).toEqual(quietly([layer, { value: layer }]))
    })

    test('ISOMATRIX_ON_FORK=throw makes it an error that the child can pass on', async () => {
      const run = await scenario({ ...env, ISOMATRIX_ON_FORK: 'throw' }, async (t) => [
        t.work(),
        await t.inChild(t.work),
        await t.inChild(t.workAsync),
      ])
      expect(run).toEqual(quietly([layer, { error: why }, { error: why }]))
    })
  })

  describeLayers(['tbb', 'workqueue'], (layer) => {
    test('after sync and async calls, a child and a grandchild are still parallel', async () => {
      const run = await scenario({ ISOMATRIX_LAYER: layer }, async (t) => [
        t.countThreads(3),
        await t.workAsync(),
        await t.inChild(async () => [t.countThreads(3), await t.workAsync(), await t.inChild(() => t.countThreads(3))]),
        t.countThreads(3),
      ])
      expect(run).toEqual(quietly([3, layer, { value: [3, layer, { value: 3 }] }, 3]))
    })
  })

  const forkWhileBusy = async (t) => {
    const busy = t.inThread((t) => t.meet(2) ?? t.work())
    await t.poolIsBusy()
    const child = await t.inChild(t.work)
    t.meet(2, { serial: true })
    return [child, await busy]
  }

  describeLayers(['workqueue'], (layer) => {
    test("a child does not inherit another thread's open region", async () => {
      expect(await scenario({ ISOMATRIX_LAYER: layer }, forkWhileBusy)).toEqual(quietly([{ value: layer }, layer]))
    })
  })

  describeLayers(['tbb'], (layer) => {
    const warning = expect.stringMatching(/^isomatrix: warning: the tbb layer runs serially/)

    test("a fork from another thread than TBB's starter warns once, at the child's first parallel call", async () => {
      const run = await scenario({ ISOMATRIX_LAYER: layer }, async (t) => {
        await t.inThread((t) => t.work())
        return t.inChild(() => {
          t.work({ serial: true })
          t.note('first parallel call')
          return [t.work(), t.countThreads(1)]
        })
      })
      expect(run.value).toEqual({ value: [layer, 1] })
      expect(run.stderr.split('\n')).toEqual(['first parallel call', warning])
    })

    test('a fork during a region warns, and both sides compute correctly', async () => {
      const run = await scenario({ ISOMATRIX_LAYER: layer }, forkWhileBusy)
      expect(run).toMatchObject({ value: [{ value: layer }, layer], stderr: warning })
    })
  })
})

// WebAssembly leaves a child with background tasks that no thread will run, so the child cannot end as Node would.
test.skipIf(nativeFile('process.node') === null)('a child still runs its beforeExit listeners to the end', async () => {
  const workload = (listener) => `export default () => void process.once('beforeExit', () => { ${listener} })`
  const cwd = project({
    'late.mjs': workload('setTimeout(() => { process.exitCode = 3 })'),
    'throws.mjs': workload('throw new Error("too late")'),
  })
  const args = ['run', 'late.mjs', 'throws.mjs', '--mode', 'forkserver', '--no-compare', '--iterations', '1']
  const { cells } = await isomatrixJson(args, { cwd })
  expect(cells['default/forkserver/late'].workers.map((worker) => worker.exitCode)).toEqual([3, 3, 3, 3])
  expect(cells['default/forkserver/throws'].workers.map((worker) => worker.exitCode)).toEqual([1, 1, 1, 1])
})
