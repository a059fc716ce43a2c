import type { Mode } from './mode.js'

/** One process of a sweep. `trial/sweep` decides which sites it is for. */
export const stopSweep: Mode = {
  main: (stage) => stage.sweep(),
  worker: (stage) => stage.runFollowed(),
}
