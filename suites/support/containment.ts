import { randomUUID } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { execa } from 'execa'
import { CLI, cleanEnv, fixture, isomatrixJson, project } from './cli.js'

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

/** Runs the command under a wrapper such as `prlimit`. */
export async function runUnder([wrapper, ...options], parameters, cwd = project()) {
  const command = [...options, process.execPath, CLI, 'run', ...parameters, '--reporter', 'json']
  const run = await execa(wrapper, command, { cwd, env: cleanEnv({ TMPDIR: cwd }), extendEnv: false, reject: false })
  return { ...run, cells: run.stdout ? JSON.parse(run.stdout).cells : [] }
}

// Root is exempt from the limit on processes, so it runs these as a user with no processes, who can still read all files.
export const asUser =
  process.getuid() === 0
    ? [
        'setpriv',
        `--reuid=${3_000_000 + process.pid}`,
        '--securebits=+no_setuid_fixup',
        '--inh-caps=+dac_override',
        '--ambient-caps=+dac_override',
      ]
    : ['unshare', '--map-current-user']
