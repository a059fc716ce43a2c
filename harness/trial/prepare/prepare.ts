import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import { isTargets } from '../../verdict/tests-reach.js'
import { type Bundle, isEsModule, isTypeScript } from './source.js'

export type Prepared = { bundle: Bundle | null } | { problem: string; skip: boolean }

/** An ES module is evaluated again without its imports. Those of the package itself must stay as they are. */
export const needsOneModule = ({ probe, target, workload }: Cell): boolean =>
  probe?.does.includes('own-state') === true && !isTargets(target, workload.file)

/** Compiles a workload if Node could not run it as the cell needs. Most run as they are. */
export async function prepareWorkload(cell: Cell): Promise<Prepared> {
  const { file, resolveFrom } = cell.workload
  // Only CommonJS can be evaluated twice, so modules are converted, as Jest does.
  const toCommonJs = MODES[cell.mode].reevaluates
  const rewritesModules = toCommonJs || resolveFrom !== undefined || needsOneModule(cell)
  if (!isTypeScript(file) && !(rewritesModules && (await isEsModule(file)))) return { bundle: null }
  const { bundleWorkload } = await import('./bundle.js')
  const options = { file, resolveFrom: resolveFrom ?? {}, rewritesModules }
  const own = await bundleWorkload({ ...options, format: file.endsWith('.cts') ? 'cjs' : 'esm' })
  if (typeof own === 'string') return { problem: own, skip: false }
  const converted = toCommonJs ? await bundleWorkload({ ...options, format: 'cjs' }) : own
  return typeof converted === 'string'
    ? {
        problem: `Only CommonJS can be evaluated again, and the workload cannot be converted: ${converted}`,
        skip: true,
      }
    : { bundle: converted }
}
