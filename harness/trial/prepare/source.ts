// The forms that a workload's code comes in.
import { readFileSync } from 'node:fs'

/** A workload compiled into one file, which each trial gets a copy of. */
export interface Bundle {
  name: string
  code: string
}

export const isTypeScript = (file: string): boolean => /\.[cm]?tsx?$/.test(file)

/** Whether a file is written as an ES module. A `.js` file is judged by its syntax, whatever its package's `type`. */
export async function isEsModule(file: string): Promise<boolean> {
  if (!file.endsWith('.js')) return file.endsWith('.mjs')
  // TextDecoder drops a byte order mark, which would hide a first keyword from the lexer.
  const source = new TextDecoder().decode(readFileSync(file))
  const { init, parse } = await import('es-module-lexer')
  await init
  try {
    const [, , , hasModuleSyntax] = parse(source)
    return hasModuleSyntax
  } catch {
    // It is left as it is, and Node reports the syntax error.
    return false
  }
}
