import { readFileSync } from 'node:fs'
import type { Cell } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'

/** A workload compiled into one file, which each trial gets a copy of. */
export interface Bundle {
  name: string
  code: string
}

export type Prepared = { bundle: Bundle | null } | { problem: string; skip: boolean }

export const isTypeScript = (file: string): boolean => /\.[cm]?tsx?$/.test(file)

export function isEsModule(file: string): boolean {
  if (!file.endsWith('.js')) return file.endsWith('.mjs')
  return /^\s*(import\s*[\w{*"']|export\s)/m.test(readFileSync(file, 'utf8'))
}

/** Compiles a workload if Node could not run it as the cell needs. Most run as they are. */
export async function prepareWorkload({ workload: { file, resolveFrom }, mode }: Cell): Promise<Prepared> {
  // Only CommonJS can be evaluated twice, so modules are converted, as Jest does.
  const toCommonJs = MODES[mode].reevaluates
  const rewritesModules = toCommonJs || resolveFrom !== undefined
  if (!isTypeScript(file) && !(rewritesModules && isEsModule(file))) return { bundle: null }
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
