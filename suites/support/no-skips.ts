/** A Vitest reporter that fails the run if any test was skipped, since in CI nothing may be missing. */
export const noSkips = {
  onTestRunEnd(modules) {
    for (const module of modules) {
      for (const test of module.children.allTests('skipped')) {
        const note = test.result().note ?? 'no reason given'
        console.error(`Skipped, which ISOMATRIX_NO_SKIPS forbids: ${test.fullName}: ${note}`)
        process.exitCode = 1
      }
    }
  },
}
