import type { Cell } from '../model/cell.js'

/** Stands in a record for the value of a variable that came from the runner's environment. */
export const INHERITED = '<inherited>'

/**
 * JSON in which no `env` holds an inherited value. A config may copy them there, as in `env: { ...process.env }`. The
 * harness's own variables are settings, and are kept.
 */
export function jsonWithoutInherited(data: unknown): string {
  const inherited = (name: string, value: unknown): boolean => value === process.env[name] && !/^ISOMATRIX_/.test(name)
  return JSON.stringify(data, (key, value) => {
    if (key !== 'env' || typeof value !== 'object' || value === null) return value
    return Object.fromEntries(
      Object.entries(value).map(([name, set]) => [name, inherited(name, set) ? INHERITED : set]),
    )
  })
}

/** A recorded cell that inherits those variables again, and the names of any that are not set now. */
export function inheritAgain(cell: Cell): { cell: Cell; unset: string[] } {
  const entries = Object.entries(cell.backend.env)
  const env = Object.fromEntries(entries.filter(([, value]) => value !== INHERITED))
  const unset = entries.filter(([name, value]) => value === INHERITED && !(name in process.env)).map(([name]) => name)
  return { cell: { ...cell, backend: { ...cell.backend, env } }, unset }
}
