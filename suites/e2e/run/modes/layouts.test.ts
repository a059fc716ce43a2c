import { test } from 'vitest'
import { expectPlainResolution, LAYOUTS, WAYS_TO_LOAD } from './layouts.js'

test.each(LAYOUTS)('every way to load a workload resolves as plain Node does in a workspace of %s', (name) =>
  expectPlainResolution(name, WAYS_TO_LOAD),
)
