import type { Mode } from './mode.js'

export const terminate: Mode = {
  async main(stage) {
    const threads = stage.ids.map(stage.startThread)
    const stops = threads.map((thread) => stage.interrupt([thread], () => thread.terminate()))
    await Promise.all([stage.runTogether(threads), ...stops])
  },
  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callUntilStopped(workload)
  },
}
