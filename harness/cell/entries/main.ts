// A cell's main program, for any mode.
import { MODE_CODE } from '../modes/index.js'
import { runCell } from '../run-cell.js'
import { runOnMainStage } from '../stage/main.js'

runCell((spec) => runOnMainStage(spec, MODE_CODE[spec.mode]))
