// This suite pins release 0.1.0. It uses only what a user can reach: the command, and the package by its name.
// What it expects was taken from that release, and is never made anew. Additions pass; removals and changes fail.
import { readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { Ajv } from 'ajv'
import { execa } from 'execa'
import { cleanEnv, fixture } from '../support/cli.js'

export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))
export const readJsonLines = (file) =>
  readFileSync(file, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))

/** The released schemas: of a config, and of all the JSON that the release wrote. The second allows more fields. */
export const CONFIG = readJson(fixture('released/config.json'))
export const OUTPUT = readJson(fixture('released/output.json'))

/** How a value fails to be the released type of that name. Empty if it has every field, with the same type. */
export function misfits(type, value) {
  const validate = new Ajv({ allowUnionTypes: true }).compile({ ...OUTPUT, $ref: `#/definitions/${type}` })
  return validate(value) ? [] : validate.errors.map(({ instancePath, message }) => `${instancePath} ${message}`)
}

/** Leaves out events, or lines of a record, of a kind that was added after the release. */
export function ofReleasedKinds(type, items) {
  const kinds = OUTPUT.definitions[type].anyOf.map(({ properties }) => properties.type.const)
  return items.filter((item) => kinds.includes(item.type))
}

/** Runs an ES module in a project where isomatrix is installed, and gives the JSON that it prints. */
export async function runProgram(cwd, source, env = {}) {
  const options = { cwd, env: cleanEnv(env), extendEnv: false }
  const file = `${cwd}/program.mjs`
  await writeFile(file, source)
  return JSON.parse((await execa(process.execPath, [file], options)).stdout)
}
