// `check` catches each faulty package in fixtures/real-addons, and passes the healthy ones.
import { expect, test } from 'vitest'
import { CASES, checkCase, expectCaught, expectClean, isControl } from '../e2e/check/real-addons.js'

// The first run downloads each package and compiles some.
const options = { timeout: 15 * 60_000 }

test.for(CASES.filter((entry) => !isControl(entry)))('a default check catches $package', options, async (entry) => {
  expectCaught(entry, await checkCase(entry))
})

test.for(CASES.filter(isControl))('$package is clean', options, async (entry) => {
  expect.hasAssertions()
  await expectClean(entry)
})
