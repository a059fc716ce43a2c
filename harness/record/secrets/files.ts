// A command may print a secret that it took from a file of settings, and not from our environment.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readText } from '../../host/json-file.js'
import { orElse } from '../../host/or-else.js'
import { upwardsFrom } from '../../host/paths.js'
import type { Variables } from './collect.js'

const ENV_FILE = /^\.env(?!.*\.(?:example|sample|template)$)(?:\.|$)/
const REGISTRY_FILES = ['.npmrc', '.yarnrc.yml', 'bunfig.toml', '.bunfig.toml']
/** In INI, YAML and TOML alike. */
const SETTING = /\b(\w+)["']? *[=:] *["']?(?=([^\s"']+))/g

/** The environment, and what is set by the files of the user and of each package that holds one of these paths. */
export function knownVariables(paths: string[] = []): Variables {
  const above = new Set([...new Set([process.cwd(), ...paths])].flatMap(upwardsFrom))
  const packages = [...above].filter((folder) => existsSync(join(folder, 'package.json')))
  const folders = [...new Set([process.cwd(), ...packages])]
  const envFiles = folders.flatMap((folder) =>
    orElse([], () => readdirSync(folder)).flatMap((name) => (ENV_FILE.test(name) ? join(folder, name) : [])),
  )
  // CI names its file of tokens in this variable.
  const own = process.env.NPM_CONFIG_USERCONFIG ?? process.env.npm_config_userconfig ?? []
  const registryFiles = [...folders, orElse('', homedir)].flatMap((at) => REGISTRY_FILES.map((name) => join(at, name)))
  const variables = { ...process.env }
  for (const [name, value] of [
    ...envFiles.flatMap((file) => Object.entries(parseEnv(textOf(file)) as Variables)),
    ...registryFiles.concat(own).flatMap((file) => settingsIn(textOf(file))),
  ]) {
    let free = name
    for (let number = 2; (variables[free] ?? value) !== value; number++) free = `${name}_${number}`
    variables[free] = value
  }
  return variables
}

const settingsIn = (text: string): [string, string | undefined][] =>
  [...text.replace(/^\s*[#;].*/gm, '').matchAll(SETTING)].map(([, name = '', value]) => [name, value])

/** A secrets manager may serve `.env` as a pipe, which would never end. dotenv ends a line at a lone CR, and Node does not. */
const textOf = (file: string): string =>
  orElse('', () => (statSync(file, { throwIfNoEntry: false })?.isFile() ? readText(file).replace(/\r\n?/g, '\n') : ''))
