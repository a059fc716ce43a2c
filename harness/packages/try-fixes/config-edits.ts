// Puts the lines that a report prints into a test runner's config, as its reader would.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, extname, join } from 'node:path'
import { readJsonFile } from '../../host/json-file.js'
import type { Edit } from '../../trial/view/edits.js'

/** Its text also goes into the config that wraps the user's. */
function merged(base: unknown, added: unknown): unknown {
  const both = [base, added]
  if (!both.every((one) => typeof one === 'object' && one !== null && !Array.isArray(one))) return added
  const result: Record<string, unknown> = { ...(base as object) }
  for (const [key, value] of Object.entries(added as object)) result[key] = merged(result[key], value)
  return result
}

/** `runner` is the key of its settings in package.json. Null for a format that cannot be changed. */
export function configEdits(path: string, lines: string[], runner: string): Edit[] | null {
  const added = lines.join('\n')
  if (!existsSync(path)) return [{ path, text: added }]
  if (extname(path) === '.json') {
    const settings = JSON.parse(`{ ${added.replace(/,$/, '')} }`)
    const whole = merged(readJsonFile(path), basename(path) === 'package.json' ? { [runner]: settings } : settings)
    return [{ path, text: JSON.stringify(whole, null, 2) }]
  }
  if (!/\.[cm]?[jt]s$/.test(path)) return null

  // The user's config moves aside, and one that adds the lines to it takes its name.
  const source = readFileSync(path, 'utf8')
  const aside = `isomatrix-base${extname(path)}`
  const [load, give] = /^\s*export\s/m.test(source)
    ? [`import base from './${aside}'`, 'export default']
    : [`const base = require('./${aside}')`, 'module.exports =']
  const config = `async (...given) => merged(await (typeof base === 'function' ? base(...given) : base), {\n${added}\n})`
  return [
    { path: join(dirname(path), aside), text: source },
    { path, text: ['// @ts-nocheck', load, `const merged = ${merged}`, `${give} ${config}`].join('\n') },
  ]
}
