import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['suites/nightly/*.test.ts'],
    // Each file keeps every core busy by itself.
    fileParallelism: false,
    maxConcurrency: 2,
    testTimeout: 1_800_000,
    hookTimeout: 1_800_000,
  },
})
