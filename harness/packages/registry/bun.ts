import { homedir } from 'node:os'
import { join } from 'node:path'
import {
  basic,
  configHome,
  entriesOf,
  envBeside,
  envLayer,
  expand,
  keyOf,
  type NpmLayers,
  projectFiles,
  type Reading,
  type Route,
  readLayers,
  readNpmrcs,
  scopeRoute,
  type Values,
  valuesOf,
} from './layers.js'

type BunRegistry = string | { url?: string; token?: string; username?: string; password?: string }

interface Bunfig {
  install?: { registry?: BunRegistry; scopes?: Record<string, BunRegistry> }
}

export async function bunReadings(cwd: string, npm: NpmLayers): Promise<Reading[]> {
  const { BUN_CONFIG_REGISTRY, BUN_CONFIG_TOKEN } = process.env
  const env = valuesOf([
    ['registry', BUN_CONFIG_REGISTRY || undefined],
    ['_authToken', BUN_CONFIG_TOKEN],
  ])
  const first = [envLayer('BUN_CONFIG_REGISTRY', env), npm.env]
  const bunfigs = await readLayers(projectFiles('bunfig.toml', cwd), 'project', parseBunfig)
  const npmrcs = await readNpmrcs(projectFiles('.npmrc', cwd), 'project')
  const userFiles = [configHome(), homedir()].map((folder) => join(folder, '.bunfig.toml'))
  const last = [
    ...(await readLayers(userFiles, 'user', parseBunfig)),
    ...(await readNpmrcs([join(configHome(), '.npmrc')], 'user')),
    ...npm.user,
  ]
  // Bun does not document which of a project's two files wins.
  return [
    { manager: 'bun', layers: [...first, ...bunfigs, ...npmrcs, ...last] },
    { manager: 'bun', layers: [...first, ...npmrcs, ...bunfigs, ...last] },
  ]
}

async function parseBunfig(text: string, file: string): Promise<Values> {
  const { install = {} }: Bunfig = (await import('smol-toml')).parse(text)
  const env = envBeside(file, ['.env', '.env.local'])
  const filled = (value?: string) =>
    value &&
    expand(
      value.replace(/^\$(\w+)$/, (_, name) => `\${${name}}`),
      env,
    )
  const pairs = (route: Route, registry: BunRegistry = {}): [string, unknown][] => {
    const { url, token, username, password } =
      typeof registry === 'string' ? ({ url: registry } as Exclude<BunRegistry, string>) : registry
    return [
      [keyOf(route, 'registry'), filled(url)],
      [keyOf(route, '_authToken'), filled(token)],
      [keyOf(route, '_auth'), username && password && basic(`${filled(username)}:${filled(password)}`)],
    ]
  }
  const scopes = entriesOf(install.scopes).flatMap(([scope, registry]) => pairs(scopeRoute(scope), registry))
  return valuesOf([...pairs('', install.registry), ...scopes], env)
}
