import type { Mode } from './mode.js'

/** Like Jest for each test file, gives each worker a new module registry that shares only the native binaries. */
export const reevaluate: Mode = {
  async main(stage) {
    const first = await stage.loadAfresh()
    if (!first || !(await stage.call(first, 0))) return
    await stage.inTurn(async (id) => {
      const workload = await stage.loadAfresh()
      if (workload) await stage.call(workload, id)
    })
  },
}
