// What the harness adds to a cell's environment. The warden keeps each addition in every Node that the cell starts.
import type { Addition } from '../../host/host.js'
import type { LaunchSetup } from './instrument.js'

export function withAdditions(setup: LaunchSetup, additions: Addition[]): LaunchSetup {
  const env = { ...setup.env }
  for (const addition of additions) env[addition.variable] = valueWith(env[addition.variable] ?? '', addition)
  return { ...setup, env, additions: [...(setup.additions ?? []), ...additions] }
}

/**
 * Loads a file before the preloads that are there already, since those may load addons. Next.js rewrites NODE_OPTIONS
 * for its workers: it would join two `--require X` into one path, and it writes this form back unchanged.
 */
export function preloadOf(file: string): Addition {
  const path = /[ "]/.test(file) ? `"${file.replace(/["\\]/g, '\\$&')}"` : file
  return { variable: 'NODE_OPTIONS', value: `--require=${path}`, separator: ' ' }
}

function valueWith(old: string, { value, separator, isLast }: Addition): string {
  if (separator === undefined) return value
  const padded = (text: string): string => `${separator}${text}${separator}`
  const rest = padded(old).replace(padded(value), separator).slice(separator.length, -separator.length)
  return (isLast ? [rest, value] : [value, rest]).filter(Boolean).join(separator)
}
