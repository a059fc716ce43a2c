import { defineConfig } from 'vitest/config'
import { noSkips } from './suites/support/no-skips.js'
import { QUICK_START } from './suites/support/quick-start.js'

const oneBackend = Boolean(process.env.ISOMATRIX_BACKEND?.trim())

export default defineConfig({
  test: {
    include: oneBackend ? ['suites/e2e/reference/matrix.test.ts'] : ['suites/**/*.test.ts'],
    env: QUICK_START,
    // Many tests spend their time waiting to see that a cell does not end.
    maxWorkers: 3,
    exclude: ['suites/nightly/**', 'suites/cluster/**', 'suites/runtimes/**'],
    ...(process.env.ISOMATRIX_NO_SKIPS === '1' && { reporters: ['default', noSkips] }),
    // Tests start real processes on machines of any speed. A hang is caught by the cell's own timeout.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
})
