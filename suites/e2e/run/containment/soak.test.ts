import { test } from 'vitest'
import { soak } from './soak.js'

test('28 healthy trials on a busy machine give no false verdict', () => soak(28))
