import { test } from 'vitest'
import { expectKnownToStayKnown, KNOWN_CASES } from './known-cases.js'

test.for(KNOWN_CASES.filter(({ quick }) => quick))(
  'under $command a known fault stays known, and a new one fails (stripped: $strip)',
  expectKnownToStayKnown,
)
