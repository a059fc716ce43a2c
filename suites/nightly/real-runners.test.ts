// Holds the answer for each use against what happens in the real runner.
import { readdirSync, readFileSync } from 'node:fs'
import { join, parse } from 'node:path'
import { test } from 'vitest'
import { cachePath } from '../../harness/packages/registry/cache.js'
import { CASES, checkCase, workloadOf } from '../e2e/check/real-addons.js'
import { project } from '../support/cli.js'
import { failureOf, RUNNERS, runnersProject } from './real-runners.js'

/** A fault need not strike in every run, so an unconditional ✗ gets this many chances. */
const STYLES_TO_TRY = Array(5).fill(['awaited', 'heavy', 'tight']).flat()
/** Only these runners stop a thread, so only in these can a call in flight matter. */
const STOPS_THREADS = ['vitest-threads', 'worker-pool']

/** The styles of use that a row promises to be safe. */
function promised({ id, condition }) {
  return STOPS_THREADS.includes(id) && condition !== 'call-in-flight' ? ['awaited', 'unawaited'] : ['awaited']
}

/** Where `check` installed the package. */
function nodeModulesOf(entry, { check, provenance }) {
  const file = [...check.binaries, ...Object.keys(provenance.checksums)].find((path) => /node_modules/.test(path))
  if (file) return file.replace(/(?<=node_modules).*/, '')
  const folder = readdirSync(cachePath('packages')).find((name) => name.startsWith(`${entry.package}-`))
  return join(cachePath('packages'), folder, 'node_modules')
}

// Much of a check of a package that hangs is spent waiting, so two run at once.
test.concurrent.for(CASES)(
  'the rows for $package are what the runners do',
  async (entry, { expect, onTestFinished }) => {
    const flags = entry.workload ? ['--workload', parse(entry.workload).name] : []
    const { result } = await checkCase(entry, flags, { cwd: project({}, onTestFinished) })
    const { uses, specifier } = result.check
    const workload = entry.workload
      ? readFileSync(workloadOf(entry), 'utf8')
      : `require('${specifier}')\nmodule.exports = () => {}`
    const cwd = runnersProject(workload, nodeModulesOf(entry, result), onTestFinished)
    const needsBinary = entry.cause === 'silent-fallback' ? { NEEDS_BINARY: '1' } : {}

    async function firstFailure(id, styles) {
      for (const STYLE of styles) {
        for (const [name, args] of Object.entries(RUNNERS[id])) {
          const failure = await failureOf(cwd, args, { STYLE, ...needsBinary })
          if (failure !== null) return `${name}, ${STYLE}: ${failure}`
        }
      }
      return null
    }

    // With no workload, a row that loads cleanly makes a promise too.
    const answered = uses.filter(
      ({ verdict, detail }) => verdict !== 'not-tested' || detail.startsWith('loads cleanly'),
    )
    expect(answered).not.toEqual([])
    for (const row of answered.filter(({ id }) => id in RUNNERS)) {
      const isCondemned = row.verdict === 'faults' && row.condition === null
      const failure = await firstFailure(row.id, isCondemned ? STYLES_TO_TRY : promised(row))
      const said = `${row.id}: ${row.verdict}, ${row.condition} (${row.detail})`
      console.log(`${entry.package} ${said}; the runner: ${failure?.split('\n')[0] ?? 'passed'}`)
      expect.soft(failure !== null, `${said}\n${failure}`).toBe(isCondemned)
    }
  },
)
