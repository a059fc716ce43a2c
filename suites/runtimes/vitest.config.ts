import { defineConfig } from 'vitest/config'
import { QUICK_START } from '../support/quick-start.js'

export default defineConfig({
  test: {
    include: ['suites/runtimes/*.test.ts'],
    env: QUICK_START,
    // The tests of hangs spend their time waiting.
    maxWorkers: 3,
    testTimeout: 600_000,
  },
})
