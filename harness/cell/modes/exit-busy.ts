import type { Mode } from './mode.js'

export const exitBusy: Mode = {
  async main(stage) {
    const threads = stage.ids.map(stage.startThread)
    await Promise.all([stage.runTogether(threads), stage.interrupt(threads, stage.exit)])
  },
  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callUntilStopped(workload)
  },
}
