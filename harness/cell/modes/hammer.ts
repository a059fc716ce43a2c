import type { Mode } from './mode.js'

export const hammer: Mode = {
  async main(stage) {
    await stage.runTogether(stage.ids.map(stage.startThread))
  },
  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callInTightLoop(workload)
  },
}
