import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { succeed } from './launch.mjs'
import { FAULTY } from './runners.mjs'
import { folderWith, ISOMATRIX } from './workspace.mjs'

/**
 * Measures `isomatrix run`, with its usual report and record, and checks that it really passed this many trials.
 * @param {string[]} args
 * @param {string} cwd
 * @param {number} trials
 */
export async function passTrials(args, cwd, trials) {
  const out = join(folderWith(), 'run')
  const run = await succeed([...ISOMATRIX, 'run', ...args, '--out', out], { cwd })
  const passed = resultIn(out).cells.reduce((total, cell) => total + (cell.trials.outcomes.passed ?? 0), 0)
  if (passed !== trials) throw new Error(`isomatrix passed ${passed} trials, where ${trials} were to be measured.`)
  return run
}

/**
 * @param {string} runFolder
 * @returns {import('../../../harness/model/result.js').RunResult}
 */
function resultIn(runFolder) {
  return JSON.parse(readFileSync(join(runFolder, 'result.json'), 'utf8'))
}

/**
 * The outcome that a run gave the faulty file. Null unless it left a result that blames that file and no other.
 * @param {string} runFolder
 */
export function faultyOutcome(runFolder) {
  if (!existsSync(join(runFolder, 'result.json'))) return null
  const [blamed, ...others] = resultIn(runFolder).cells.filter((cell) => !cell.ok)
  return blamed && others.length === 0 && FAULTY.startsWith(blamed.workload) ? blamed.outcome : null
}
