import type { Cell } from '../model/cell.js'
import { mapStrings } from './secrets/recognize.js'

/** Stands in a record for the value of a variable that came from the runner's environment. */
export const INHERITED = '<inherited>'

/**
 * A copy in which no `env` holds an inherited value. A config may copy them there, as in `env: { ...process.env }`. The
 * harness's own variables are settings, and are kept.
 */
export function withoutInherited<T>(data: T): T {
  return mapStrings(data, (text, { variable }) =>
    variable !== undefined && text === process.env[variable] && !/^ISOMATRIX_/.test(variable) ? INHERITED : text,
  )
}

/** A recorded cell that inherits those variables again, and the names of any that are not set now. */
export function inheritAgain(cell: Cell): { cell: Cell; unset: string[] } {
  const entries = Object.entries(cell.backend.env)
  const env = Object.fromEntries(entries.filter(([, value]) => value !== INHERITED))
  const unset = entries.filter(([name, value]) => value === INHERITED && !(name in process.env)).map(([name]) => name)
  return { cell: { ...cell, backend: { ...cell.backend, env } }, unset }
}
