import type { Mode } from './mode.js'

export const handover: Mode = {
  async main(stage) {
    let older = stage.startThread(0)
    await stage.giveTurn(older)
    for (const id of stage.ids.slice(1)) {
      const newer = stage.startThread(id)
      await stage.giveTurn(newer)
      await stage.giveTurn(older)
      await stage.dismiss(older)
      await stage.giveTurn(newer)
      older = newer
    }
    await stage.dismiss(older)
  },

  async worker(stage) {
    const workload = await stage.load()
    if (workload) await stage.callInTurns(workload)
  },
}
