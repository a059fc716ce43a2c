import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import { type Bundle, isEsModule, isTypeScript } from './source.js'

export type Prepared = { bundle: Bundle | null } | { problem: string; skip: boolean }

/** Compiles a workload if Node could not run it as the cell needs. Most run as they are. */
export async function prepareWorkload({ workload: { file, resolveFrom }, mode }: Cell): Promise<Prepared> {
  // Only CommonJS can be evaluated twice, so modules are converted, as Jest does.
  const toCommonJs = MODES[mode].reevaluates
  const rewritesModules = toCommonJs || resolveFrom !== undefined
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
