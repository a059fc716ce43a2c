import type { Mode, PlainStage } from './mode.js'

/** `threads`, `fork` and `spawn`, which differ only in the kind of worker. */
export const allAtOnce: Mode<PlainStage> = {
  async main(stage) {
    await stage.runTogether(stage.ids.map(stage.start))
  },
}
