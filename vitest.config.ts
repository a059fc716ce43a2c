import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['suites/**/*.test.ts'],
    exclude: ['suites/nightly/**', 'suites/cluster/**'],
    // Tests start real processes on machines of any speed. A hang is caught by the cell's own timeout.
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
})
