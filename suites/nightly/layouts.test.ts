// Modules resolve as in plain Node under each package manager's layout, in the modes that `npm test` leaves out.
import { test } from 'vitest'
import { expectPlainResolution, LAYOUTS, OTHER_MODES } from '../e2e/run/modes/layouts.js'

test.each(LAYOUTS)('the modes that `npm test` leaves out resolve as plain Node does in a workspace of %s', (name) =>
  expectPlainResolution(name, OTHER_MODES),
)
