import type { Mode } from './mode.js'

/** Its calls never overlap, so that what it finds comes from the collections alone. */
export const collect: Mode = {
  async main(stage) {
    const workload = await stage.load()
    if (workload) await stage.inTurn((id) => stage.callCollecting(workload, id))
  },
}
