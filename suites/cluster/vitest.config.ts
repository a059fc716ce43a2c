import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['suites/cluster/*.test.ts'],
    // The files share one Slurm, and some stop its controller or look at its whole queue.
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
})
