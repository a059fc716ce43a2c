import type { Mode } from './mode.js'

/** The workload's `uncaughtException` handlers get the error. Whether they exit, throw or return, the worker ends. */
export const workerThrow: Mode = {
  async main(stage) {
    await stage.runTogether(stage.ids.map(stage.startThread))
  },
  async worker(stage) {
    // Taken before the workload can mock `process`.
    const { exit, nextTick } = process
    const workload = await stage.load()
    if (!workload) return
    stage.keepListening()
    stage.interrupt(() => {
      nextTick(() => exit.call(process, 1))
      throw stage.plannedError
    })
    await stage.callUntilStopped(workload)
  },
}
