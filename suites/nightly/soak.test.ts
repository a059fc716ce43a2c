// Healthy trials on a busy machine give no false verdict, and the runner does not grow.
import { test } from 'vitest'
import { soak } from '../e2e/run/containment/soak.js'

test(
  '1,000 healthy trials on a busy machine give no false verdict, and the runner does not grow',
  () => soak(1000),
  3_600_000,
)
