import type { Mode } from './mode.js'

/** `random`, and the three fork(2) modes, each of which is a mix with one kind of worker. */
export const mixed: Mode = {
  async main(stage) {
    const startOthers = () => stage.idsOf('threads', 'fork', 'spawn').map(stage.start)
    const [served, early, late] = [
      stage.idsOf('forkserver'),
      stage.idsOf('os-fork'),
      stage.idsOf('fork-after-parallel'),
    ]
    if (served.length + early.length + late.length === 0) return stage.runTogether(startOthers())

    // Every fork comes before the first thread or child process, from a parent in the state that the kind asks for.
    const forker = stage.forker()
    if (!forker) return
    const server = served.length > 0 ? await forker.forkServer(served) : null
    const workload = await stage.load()
    if (!workload) return server?.wait()
    const forked = await forker.forkWorkers(early, workload)
    if (served.length + late.length > 0) await stage.call(workload, 0)
    forked.push(...(await forker.forkWorkers(late, workload)), ...(server?.start() ?? []))
    await stage.runTogether([...forked.map((hold) => hold()), ...startOthers()])
    server?.wait()
    if (early.length + late.length > 0) await stage.call(workload, 0)
  },
}
