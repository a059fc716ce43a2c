// Makes sure that a report file of an earlier run does not outlive a command that fails or is killed.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'

/** Values of `--reporter` that name a file, which is an absolute path here. */
const named = new Set<string>()

/** Notes the report files of this command, for `replaceStaleReports`. Anything that is no `name=file` is left out. */
export function noteReports(specs: unknown, baseDir = '.'): void {
  for (const spec of [specs].flat()) {
    if (typeof spec === 'string' && /=./s.test(spec)) named.add(spec.replace(/(?<==).+/s, (to) => resolve(baseDir, to)))
  }
}

/**
 * Puts the report of an incomplete run in each noted file that has no report of this command yet. `exitCode` is that of
 * a command that has failed. A file that was not there is made only for a fault.
 */
export async function replaceStaleReports(exitCode?: number): Promise<void> {
  const specs = [...named].filter((spec) => exitCode === 1 || existsSync(spec.slice(spec.indexOf('=') + 1)))
  if (specs.length > 0) await (await import('../reporters/index.js')).markNotStarted(specs, exitCode)
}
