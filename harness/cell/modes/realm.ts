import type { Mode } from './mode.js'

/** Like a Jest worker for each test file, gives each worker a new `vm` context that shares only the native binaries. */
export const realm: Mode = {
  async main(stage) {
    const first = await stage.loadInRealm()
    if (!first || !(await stage.call(first, 0))) return
    await stage.inTurn(async (id) => {
      const workload = await stage.loadInRealm()
      if (workload) await stage.call(workload, id)
    })
  },
}
