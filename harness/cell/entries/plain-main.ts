// The main program for the modes whose rows say `isPlain`. It is a third of the size of the other, and starts sooner.
import { allAtOnce, serial } from '../modes/index.js'
import { runCell } from '../run-cell.js'
import { createPlainStage } from '../stage/plain.js'

runCell((spec) => (spec.traits.workers === 'main' ? serial : allAtOnce)(createPlainStage(spec)))
