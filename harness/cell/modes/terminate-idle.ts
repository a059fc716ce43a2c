import type { Mode } from './mode.js'

/** Like Vitest's `threads` pool, which terminates each worker once its test file has finished. */
export const terminateIdle: Mode = {
  async main(stage) {
    await stage.runThenTerminate(stage.ids.map(stage.startThread))
  },
  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callThenWait(workload)
  },
}
