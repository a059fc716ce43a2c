// The main program for the modes whose rows say `isPlain`. It is a third of the size of the other, and starts sooner.
import { allAtOnce } from '../modes/all-at-once.js'
import { serial } from '../modes/serial.js'
import { runCell } from '../run-cell.js'
import { createPlainStage } from '../stage/plain.js'

runCell((spec) => (spec.traits.workers === 'main' ? serial : allAtOnce).main(createPlainStage(spec)))
