// The forms that a workload's code comes in.
import { readFileSync } from 'node:fs'

/** A workload compiled into one file, which each trial gets a copy of. */
export interface Bundle {
  name: string
  code: string
}

export const isTypeScript = (file: string): boolean => /\.[cm]?tsx?$/.test(file)

export function isEsModule(file: string): boolean {
  if (!file.endsWith('.js')) return file.endsWith('.mjs')
  return /^\s*(import\s*[\w{*"']|export\s)/m.test(readFileSync(file, 'utf8'))
}
