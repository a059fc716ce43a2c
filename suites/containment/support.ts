import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { fixture, isomatrixJson, project } from '../support/cli.js'

export const HEALTHY = fixture('healthy/healthy.cjs')
export const FAULTS_ADDON = JSON.stringify(fixture('build/faults.node'))
export const fault = (name) => fixture(`faults/${name}.cjs`)
export const SMALL = ['--workers', '2', '--iterations', '1', '--no-compare']

/** An environment that marks every process started under it, and gives them a temporary folder of their own. */
export function sandbox() {
  const mark = randomUUID()
  const tmp = project()
  const isMarked = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(mark)
    } catch {
      return false
    }
  }
  return {
    env: { TEST_MARK: mark, TMPDIR: tmp },
    processes: () => readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isMarked(name)),
    files: () => readdirSync(tmp),
  }
}

/** Runs one workload, given as CommonJS source, and returns its cells by mode. */
export async function runSource(source, flags, options = {}) {
  const run = await isomatrixJson(['run', 'w.cjs', ...flags], { cwd: project({ 'w.cjs': source }), ...options })
  return { ...run, byMode: Object.fromEntries(run.result.cells.map((cell) => [cell.mode, cell])) }
}

/** Makes the runner print its peak resident memory in KiB as the last line of stderr. Cells inherit it harmlessly. */
export function peakMemoryEnv() {
  const probe = `if (process.argv[1]?.endsWith('cli.js')) process.on('exit', () => console.error(process.resourceUsage().maxRSS))`
  return { NODE_OPTIONS: `--require ${project({ 'peak.cjs': probe })}/peak.cjs` }
}
