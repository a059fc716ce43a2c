import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { project, ROOT } from '../../../support/cli.js'

/** Installs this repository's Mocha in a project. */
export function withMocha(cwd = project()) {
  mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules/mocha'), join(cwd, 'node_modules/mocha'))
  symlinkSync('../mocha/bin/mocha.js', join(cwd, 'node_modules/.bin/mocha'))
  return cwd
}

/** Each cell's outcome and message, by id. */
export const verdictsOf = ({ cells }) =>
  Object.fromEntries(cells.map(({ id, outcome, message }) => [id, message ? `${outcome}: ${message}` : outcome]))
