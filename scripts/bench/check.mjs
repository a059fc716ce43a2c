// A default `check` of three published addons, beside an earlier release's, and how soon it tells of a fault.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { earlierRelease } from './support/earlier-release.mjs'
import { EXTRA_CA_CERTS } from './support/environment.mjs'
import { time } from './support/figures.mjs'
import { launch, succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, ROOT } from './support/workspace.mjs'

/** @typedef {import('./support/launch.mjs').Run} Run */

const VERSIONS = { bcrypt: '6.0.0', sharp: '0.34.5', msgpackr: '1.11.5' }
/** It crashes whenever a worker is stopped during a call. */
const FAULTY = 'bcrypt'
const BRIEF = ['--mode', 'exit-busy', '--repeat', '2', '--workload', FAULTY]

/** @type {import('./support/figures.mjs').Section} */
export default async function check({ smoke, against }) {
  const dependencies = smoke ? { [FAULTY]: VERSIONS[FAULTY] } : VERSIONS
  const names = Object.keys(dependencies)
  const workloads = names.map((name) => [
    `${name}.cjs`,
    readFileSync(join(ROOT, `harness/packages/shipped/workloads/${name}.cjs`), 'utf8'),
  ])
  const cwd = folderWith({ 'package.json': JSON.stringify({ dependencies }), ...Object.fromEntries(workloads) })
  await succeed(['env', `NODE_EXTRA_CA_CERTS=${EXTRA_CA_CERTS}`, 'npm', 'install', '--ignore-scripts'], { cwd })
  const earlier = against === undefined ? null : await earlierRelease(against)

  /** @type {(isomatrix: string[], name: string) => Promise<Run>} */
  const measure = async (isomatrix, name) => {
    const out = join(folderWith(), 'run')
    const args = ['check', name, `${name}.cjs`, '--out', out, ...(smoke ? BRIEF : [])]
    const run = await launch([...isomatrix, ...args], { cwd, watchFor: 'Found a fault' })
    if ([0, 1].includes(run.exitCode) && existsSync(join(out, 'result.json'))) return run
    throw new Error(`The check of ${name} ended with code ${run.exitCode}:\n${run.stderr.slice(-2000)}`)
  }

  // Each check is dozens of trials, so one round is steady enough.
  const rows = []
  for (const name of names) {
    const ours = await measure(ISOMATRIX, name)
    rows.push(costRow(name, ours, earlier && (await measure(earlier, name))))
    if (name === FAULTY) rows.push(findingRow(ours))
  }
  return rows
}

/**
 * @param {string} name
 * @param {Run} ours
 * @param {Run | null} earlier
 */
function costRow(name, ours, earlier) {
  const measure = `a default \`check\` of ${name}`
  /** @param {Run} run */
  const costOf = ({ wallMs, cpuMs }) => `${time(wallMs)} (CPU ${time(cpuMs)})`
  if (earlier === null) return { measure, figure: costOf(ours) }
  const [wall, cpu] = [ours.wallMs / earlier.wallMs, ours.cpuMs / earlier.cpuMs]
  const figure = `${costOf(ours)} against ${costOf(earlier)}, ${wall.toFixed(2)}× (CPU ${cpu.toFixed(2)}×)`
  return { measure, figure, target: 'at most 0.7×', met: Math.max(wall, cpu) <= 0.7 }
}

/** @param {Run} run */
function findingRow({ seenMs, wallMs }) {
  const figure = seenMs === null ? 'never' : `${time(seenMs)}, ${Math.round((100 * seenMs) / wallMs)}% of the run`
  const met = seenMs !== null && seenMs <= wallMs / 4
  return { measure: `until it tells of ${FAULTY}'s fault`, figure, target: 'at most 25%', met }
}
