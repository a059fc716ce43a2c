import type { Mode } from './mode.js'

/** It uses one thread, so that what it finds comes from the overlap alone. */
export const overlap: Mode = {
  async main(stage) {
    const workload = await stage.load()
    if (workload) await stage.inTurn((id) => stage.callAtOnce(workload, id))
  },
}
