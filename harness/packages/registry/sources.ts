// The one form that the settings of every package manager are put into.
import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { parseEnv } from 'node:util'
import { readText } from '../../host/json-file.js'
import { upwardsFrom } from '../../host/paths.js'
import type { PackageManager } from '../../installed/package-manager.js'
import { codeOf, UsageError } from '../../model/errors.js'

/**
 * Settings by the keys of an `.npmrc`: `registry`, `@acme:registry`, `//host/:_authToken`. A credential may also belong
 * to a route, as in `_authToken` and `@acme:_authToken`.
 */
export type Values = Record<string, unknown>

export type Pair = [key: string, value: unknown]

/** Where packages come from: a scope such as `@acme`, or `''` for all that no scope covers. */
export type Route = string

export const keyOf = (route: Route, setting: string): string => (route === '' ? setting : `${route}:${setting}`)
export const scopeRoute = (scope: string): Route => (scope === '@' ? '' : `@${scope.replace(/^@/, '')}`)

/** How the keys of a registry's credentials start. */
export const hostKey = (url: string): string => url.replace(/^(?:https?:)?(?:\/\/)?/i, '//').replace(/\/*$/, '/')

export const entriesOf = <T>(value: Record<string, T> | null | undefined): [string, T][] => Object.entries(value ?? {})

/** `user:password` as `_auth` has it. A variable that is not set stays in sight. */
export const basic = (pair: string): string => (pair.includes('${') ? pair : Buffer.from(pair).toString('base64'))

/** Fills in `${NAME}`, `${NAME?}`, `${NAME-default}` and `${NAME:-default}`. Any other that is not set stays as it is. */
export function expand(text: string, env: NodeJS.ProcessEnv = process.env): string {
  return text.replace(/(\\*)\$\{(\w+)(?:(\?|:?-)([^}]*))?\}/g, (whole, slashes, name, operator, fallback) => {
    if (slashes.length % 2 === 1) return whole.slice((slashes.length + 1) / 2)
    const value = operator === ':-' ? env[name] || undefined : env[name]
    return slashes.slice(slashes.length / 2) + (value ?? fallback ?? `\${${name}}`)
  })
}

/** Settings from pairs, without those that are unset, and with variables filled in. */
export function valuesOf(pairs: Pair[], env: NodeJS.ProcessEnv = process.env): Values {
  const filled = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(filled) : typeof value === 'string' ? expand(value, env) : value
  return Object.fromEntries(
    pairs.filter(([, value]) => value !== undefined).map(([key, value]) => [expand(key, env), filled(value)]),
  )
}

/** A registry's address and credentials, for a route or a host. */
export const registryPairs = (owner: string, url: unknown, token: unknown, auth?: unknown): Pair[] => [
  [keyOf(owner, 'registry'), url],
  [keyOf(owner, '_authToken'), token],
  [keyOf(owner, '_auth'), auth],
]

/** What one file, or the environment, says. */
export interface Source {
  from: string
  isProjects: boolean
  values: Values
}

/** How a package manager sees the settings. One whose versions differ in that has several readings. */
export interface Reading {
  manager: PackageManager
  /** The first that has a key decides it. */
  sources: Source[]
}

/** The environment, over what these files beside `file` set. A later file wins. */
export function envBeside(file: string, names: string[]): NodeJS.ProcessEnv {
  const files = names.map((name) => join(dirname(file), name)).filter(isFile)
  return Object.assign({}, ...files.map((each) => parseEnv(readText(each))), process.env)
}

export const configHome = (): string => process.env.XDG_CONFIG_HOME || join(homedir(), '.config')

const isFile = (file: string): boolean => existsSync(file) && statSync(file).isFile()

/** Every place for a project's file of this name, nearest first. The one in the home folder is the user's. */
export const projectFiles = (name: string, cwd: string): string[] =>
  upwardsFrom(cwd).flatMap((folder) => (folder === homedir() ? [] : join(folder, name)))

type Parse = (text: string, file: string) => Values | Promise<Values>

/** A source for each of these files that exists. One that cannot be read is refused, since it may name a registry. */
export async function readSources(files: string[], whose: 'project' | 'user', parse: Parse): Promise<Source[]> {
  const read = async (file: string): Promise<Source> => {
    try {
      return { from: file, isProjects: whose === 'project', values: await parse(readText(file), file) }
    } catch (error) {
      // A parser's own message quotes the file, which may hold a token.
      const { line, linePos } = error as { line?: number; linePos?: { line: number }[] }
      const at = line ?? linePos?.[0]?.line
      const why = at === undefined ? (codeOf(error) ?? 'its settings have the wrong shape') : `bad syntax at line ${at}`
      throw new UsageError(`Cannot read ${file} (${why}), so the project's registries are not known. Fix that file.`)
    }
  }
  return Promise.all(files.filter(isFile).map(read))
}

export const envSource = (names: string, values: Values): Source => ({ from: names, isProjects: false, values })

export async function parseYaml<T>(text: string): Promise<Partial<T>> {
  const { parse } = await import('yaml')
  return parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' }) ?? {}
}

/** npm's settings, which most other package managers read too. */
export interface NpmSources {
  env: Source
  /** The user's file, then the machine's. */
  user: Source[]
}

export function readNpmrcs(files: string[], whose: 'project' | 'user'): Promise<Source[]> {
  return readSources(files, whose, async (text) => valuesOf(entriesOf((await import('ini')).parse(text))))
}

/** The settings in variables that start with `prefix`, named as npm names them. */
export function settingsInEnv(prefix: string): Source {
  const pairs = Object.entries(process.env)
    .filter(([name, value]) => name.toLowerCase().startsWith(prefix) && value !== '')
    .map(([name, value]): Pair => {
      const key = name.slice(prefix.length)
      return [/^(\/\/|@)/.test(key) ? key : key.toLowerCase(), value]
    })
    // `yarn run` of Yarn 1 passes on its built-in default, whatever the project's files say.
    .filter(([key, value]) => !(key === 'registry' && /^https:\/\/registry\.yarnpkg\.com\/?$/.test(String(value))))
  return envSource(`the variables ${prefix}*`, valuesOf(pairs))
}
