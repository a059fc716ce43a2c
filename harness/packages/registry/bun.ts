import { homedir } from 'node:os'
import { join } from 'node:path'
import {
  basic,
  configHome,
  entriesOf,
  envBeside,
  envSource,
  expand,
  type NpmSources,
  type Pair,
  projectFiles,
  type Reading,
  type Route,
  readNpmrcs,
  readSources,
  registryPairs,
  scopeRoute,
  type Values,
  valuesOf,
} from './sources.js'

type BunRegistry = { url?: string; token?: string; username?: string; password?: string }

interface Bunfig {
  install?: { registry?: string | BunRegistry; scopes?: Record<string, string | BunRegistry> }
}

export async function bunReadings(cwd: string, npm: NpmSources): Promise<Reading[]> {
  const { BUN_CONFIG_REGISTRY, BUN_CONFIG_TOKEN } = process.env
  const env = valuesOf(registryPairs('', BUN_CONFIG_REGISTRY || undefined, BUN_CONFIG_TOKEN))
  const first = [envSource('BUN_CONFIG_REGISTRY', env), npm.env]
  const bunfigs = await readSources(projectFiles('bunfig.toml', cwd), 'project', parseBunfig)
  const npmrcs = await readNpmrcs(projectFiles('.npmrc', cwd), 'project')
  const userFiles = [configHome(), homedir()].map((folder) => join(folder, '.bunfig.toml'))
  const last = [
    ...(await readSources(userFiles, 'user', parseBunfig)),
    ...(await readNpmrcs([join(configHome(), '.npmrc')], 'user')),
    ...npm.user,
  ]
  // Bun does not document which of a project's two files wins.
  return [
    { manager: 'bun', sources: [...first, ...bunfigs, ...npmrcs, ...last] },
    { manager: 'bun', sources: [...first, ...npmrcs, ...bunfigs, ...last] },
  ]
}

async function parseBunfig(text: string, file: string): Promise<Values> {
  const { install = {} }: Bunfig = (await import('smol-toml')).parse(text)
  const env = envBeside(file, ['.env', '.env.local'])
  const withBraces = (value: string) => value.replace(/^\$(\w+)$/, (_, name) => `\${${name}}`)
  const filled = (value?: string) => value && expand(withBraces(value), env)
  const pairs = (route: Route, registry: string | BunRegistry = {}): Pair[] => {
    const { url, token, username, password }: BunRegistry = typeof registry === 'string' ? { url: registry } : registry
    const auth = username && password && basic(`${filled(username)}:${filled(password)}`)
    return registryPairs(route, filled(url), filled(token), auth)
  }
  const scopes = entriesOf(install.scopes).flatMap(([scope, registry]) => pairs(scopeRoute(scope), registry))
  return valuesOf([...pairs('', install.registry), ...scopes], env)
}
