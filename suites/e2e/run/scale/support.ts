import { resolveConfig } from '../../../../harness/plan/config/resolve.js'
import { cellsOf } from '../../../../harness/plan/matrix/build.js'
import { project } from '../../../support/cli.js'

export const PASSES = 'export default (ctx) => ctx.worker + ctx.iteration'

/** Flags that make a cell as cheap as can be, and make one trial one call. */
export const ONE_CALL = ['--mode=serial', '--workers=1', '--iterations=1', '--no-compare']

/** The real cells of a config whose workloads, given by name, all use one file. */
export async function cellsFor(workloads, config = {}) {
  const baseDir = project({ 'work.mjs': PASSES })
  const entries = Object.entries(workloads).map(([name, settings]) => [name, { file: 'work.mjs', ...settings }])
  const whole = { modes: ['serial'], ...config, workloads: Object.fromEntries(entries) }
  return cellsOf(await resolveConfig(whole, { baseDir, env: {} }))
}

export const named = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`w${index}`, {}]))

export const idsOf = (cells) => cells.map(({ id }) => id)

export function timingOf({ backend, mode, workload, runtime }, trialMs, binaries = []) {
  return { backend: backend.name, mode, workload: workload.name, runtime: runtime.label, trialMs, binaries }
}

/** All of a cell's result that does not depend on when and where it ran. */
export function verdictOf({ id, ok, outcome, signal, exitCode, phase, layer, compared, plan, expected, ...cell }) {
  const workers = cell.workers.map(({ kind, layer, signal }) => ({ kind, layer, signal }))
  const { trials, metrics, artifacts } = cell
  return {
    id,
    ok,
    outcome,
    signal,
    exitCode,
    phase,
    layer,
    compared,
    plan,
    expected,
    trials,
    metrics,
    artifacts,
    workers,
  }
}
