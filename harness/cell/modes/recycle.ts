import type { Mode } from './mode.js'

export const recycle: Mode = {
  async main(stage) {
    for (let id = 0; await stage.needsWorker(id); id++) await stage.runTogether([stage.startAgain(id)])
    await stage.weighGrowth()
  },
  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callAgain(workload)
  },
}
