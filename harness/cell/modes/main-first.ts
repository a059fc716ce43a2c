import type { Mode } from './mode.js'

export const mainFirst: Mode = {
  async main(stage) {
    const workload = await stage.load()
    if (!workload || !(await stage.call(workload, 0))) return
    await stage.runTogether(stage.ids.map(stage.startThread))
    await stage.call(workload, 0)
  },
}
