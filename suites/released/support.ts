// This suite uses only what a user can reach: the command, and the package by its name. See fixtures/released/README.md.
import { copyFileSync, cpSync, readFileSync, realpathSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { execa } from 'execa'
import { cleanEnv, fixture, isomatrix, isomatrixJson, project } from '../support/cli.js'

export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))

/** Runs an ES module in a project where isomatrix is installed, and gives the JSON that it prints. */
export async function runProgram(cwd, source, env = {}) {
  const options = { cwd, env: cleanEnv(env), extendEnv: false }
  const file = `${cwd}/program.mjs`
  await writeFile(file, source)
  return JSON.parse((await execa(process.execPath, [file], options)).stdout)
}

/** The packages of the project in which the samples were made, each with the fixture that is its binary. */
export const PACKAGES = { addon: 'unloaded-code', faults: 'faults', once: 'not-context-aware' }

/** A copy of a folder of fixtures/records, in a project that depends on these packages. */
export function sample(name, packages = PACKAGES) {
  const names = Object.keys(packages)
  const files = names.flatMap((each) => [
    [`node_modules/${each}/package.json`, JSON.stringify({ name: each, version: '1.2.3' })],
    [`node_modules/${each}/index.js`, "module.exports = require('./addon.node')\n"],
  ])
  const manifest = { name: 'app', dependencies: Object.fromEntries(names.map((each) => [each, '1'])) }
  const cwd = realpathSync(project({ ...Object.fromEntries(files), 'package.json': JSON.stringify(manifest) }))
  cpSync(fixture(`records/${name}`), cwd, { recursive: true })
  for (const each of names)
    copyFileSync(fixture(`build/${packages[each]}.node`), join(cwd, 'node_modules', each, 'addon.node'))
  const options = { cwd, env: { ISOMATRIX_CACHE: join(cwd, 'cache') } }
  return {
    cwd,
    text: (line) => isomatrix(line.split(' '), options),
    json: (line) => isomatrixJson(line.split(' '), options),
    recorded: (folder) => readJson(join(cwd, folder, 'result.json')),
  }
}

export const outcomes = ({ cells }) => Object.fromEntries(cells.map(({ id, outcome }) => [id, outcome]))
