import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture, isomatrix, isomatrixJson, project } from '../../support/cli.js'

export const fixtureText = (name) => readFileSync(fixture(name), 'utf8')

/** A project in which the package `addon` wraps one of the built fixtures. */
export function addonProject(binary, files = {}) {
  const cwd = project({
    'node_modules/addon/package.json': '{ "name": "addon", "version": "1.2.3" }',
    'node_modules/addon/index.js': "module.exports = require('./addon.node')\n",
    ...files,
  })
  copyFileSync(fixture(`build/${binary}.node`), join(cwd, 'node_modules/addon/addon.node'))
  return cwd
}

/** Keeps what a check caches inside the test's project. */
const inProject = (cwd, env) => ({ cwd, env: { ISOMATRIX_CACHE: join(cwd, '.cache'), ...env } })

export const check = (cwd, args, env = {}) => isomatrix(['check', ...args], inProject(cwd, env))
export const checkJson = (cwd, args, env = {}) => isomatrixJson(['check', ...args], inProject(cwd, env))

export const verdicts = ({ check }) => Object.fromEntries(check.uses.map(({ use, verdict }) => [use, verdict]))
