import type { Mode } from './mode.js'

export const sequential: Mode = {
  async main(stage) {
    for (const id of stage.ids) await stage.runTogether([stage.startThread(id)])
  },
}
