// Runs one faulty file, beside a healthy one, on each runner that the benchmark compares.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { launch } from './launch.mjs'
import { folderWith, ISOMATRIX, NODE_TEST, ONE_CALL, ROOT, sourcesOf, VITEST } from './workspace.mjs'

export const ADDON = 'faults.node'
export const FAULTY = 'faulty.test.mjs'
const HEALTHY = 'healthy.test.mjs'
/** Written just before the fault: without it, a run says nothing about that fault. */
const REACHED = 'reached'

/** @typedef {{ kind: keyof ReturnType<typeof sourcesOf>, command: (timeoutMs: number) => string[] }} Runner */

/** @type {Runner} */
export const OURS = {
  kind: 'workload',
  command: (ms) => [...ISOMATRIX, 'run', ...ONE_CALL, '--timeout', `${ms}ms`, '--out', 'run'],
}

/** @type {Record<string, Runner>} */
export const PEERS = {
  'Vitest threads': { kind: 'vitest', command: (ms) => [...VITEST, '--pool=threads', `--testTimeout=${ms}`] },
  'Vitest forks': { kind: 'vitest', command: (ms) => [...VITEST, '--pool=forks', `--testTimeout=${ms}`] },
  '`node --test`': { kind: 'node', command: (ms) => [...NODE_TEST, `--test-timeout=${ms}`] },
}

/**
 * @param {Runner} runner
 * @param {string} fault Statements that may use `require`, and the addon as `faults`.
 * @param {{ timeoutMs: number, limitMs: number, killRunner?: boolean }} options The runner is told `timeoutMs`.
 */
export async function runFault({ kind, command }, fault, { timeoutMs, limitMs, killRunner }) {
  const body = `
    const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
    const faults = require(${JSON.stringify(join(ROOT, 'fixtures/build', ADDON))})
    require('node:fs').writeFileSync(new URL('${REACHED}', import.meta.url), '')
    ${fault}
  `
  const cwd = folderWith({ [FAULTY]: sourcesOf(body)[kind], [HEALTHY]: sourcesOf('')[kind] })
  const reached = () => existsSync(join(cwd, REACHED))
  const argv = [...command(timeoutMs), FAULTY, HEALTHY]
  const run = await launch(argv, { cwd, limitMs, isReady: reached, killWhenReady: killRunner })
  const output = `${run.stdout}${run.stderr}`
  if (!reached()) throw new Error(`${argv.join(' ')} never reached the fault:\n${output.slice(-2000)}`)
  return { ...run, output, runFolder: join(cwd, 'run') }
}

/** @typedef {Awaited<ReturnType<typeof runFault>>} FaultRun */
