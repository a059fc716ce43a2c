// The rows of suites/e2e/findings that `npm test` leaves out.
import { test } from 'vitest'
import { expectOneFinding, FAULT_CASES } from '../e2e/findings/fault-cases.js'
import { expectKnownToStayKnown, KNOWN_CASES } from '../e2e/findings/known-cases.js'

const isSlow = ({ quick }) => !quick

test.for(FAULT_CASES.filter(isSlow))('$name is the same one finding under every command', expectOneFinding)

test.for(KNOWN_CASES.filter(isSlow))(
  'under $command a known fault stays known, and a new one fails (stripped: $strip)',
  expectKnownToStayKnown,
)
