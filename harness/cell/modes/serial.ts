import type { Mode, PlainStage } from './mode.js'

/** Also makes the serial baseline, and the calls of `isolatedMap`. */
export const serial: Mode<PlainStage> = {
  async main(stage) {
    const workload = await stage.load()
    if (workload) await stage.inTurn((id) => stage.call(workload, id))
  },
}
