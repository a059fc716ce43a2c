// Decides which registry each package comes from. Where the settings leave a doubt, none is chosen.
import type { PackageManager } from '../target/project.js'
import { keyOf, type Layer, type Reading, type Route } from './layers.js'

export type Choice =
  { kind: 'registry'; url: string } | { kind: 'disputed'; sources: string[] } | { kind: 'bad-address'; source: string }

/** A layer's address for a route. It is null if it is no address, as when it needs a variable that is not set. */
interface Claim {
  layer: Layer
  url: URL | null
}

const PUBLIC_HOSTS = ['registry.npmjs.org', 'registry.yarnpkg.com']

export const routeOf = (name: string): Route => (name.startsWith('@') ? name.slice(0, name.indexOf('/')) : '')

export function routesIn(readings: Reading[]): Route[] {
  const keys = readings.flatMap(({ layers }) => layers.flatMap(({ values }) => Object.keys(values)))
  return [...new Set(['', ...keys.flatMap((key) => /^(@[^:\s]+):registry$/.exec(key)?.[1] ?? [])])].sort()
}

export function claimOf(layers: Layer[], route: Route): Claim | undefined {
  const key = keyOf(route, 'registry')
  const layer = layers.find(({ values }) => values[key] !== undefined)
  if (layer === undefined) return undefined
  const text = String(layer.values[key]).trim()
  const isAddress = /^https?:\/\//i.test(text) && !text.includes('${') && URL.canParse(text)
  return { layer, url: isAddress ? new URL(text) : null }
}

/** A registry's address without its credentials. */
export const addressOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/*$/, '/')

/**
 * The project's own package managers decide a route. If they name no registry, any other file of the project does, and
 * then the user's files. A route that nothing names is left out.
 */
export function chooseRoutes(readings: Reading[], used: PackageManager[]): Map<Route, Choice> {
  const own = readings.filter(({ manager }) => used.includes(manager))
  const npm = readings.filter(({ manager }) => manager === 'npm')
  // npm speaks for the files that it reads, since another manager may rank them otherwise.
  const npmSources = npm.flatMap(({ layers }) => layers.map(({ from }) => from))
  const others = readings.map(({ layers }) => layers.filter(({ from }) => !npmSources.includes(from)))
  const claims = (stacks: Layer[][], route: Route) => stacks.flatMap((layers) => claimOf(layers, route) ?? [])
  const npmLayers = npm.map(({ layers }) => layers)

  const projects = (route: Route): Claim[] => {
    // Where only some versions of a manager know of a scope, the others take it from their default registry.
    const deciding = own.filter(({ layers }) => claimOf(layers, route)).map(({ manager }) => manager)
    const decided = own
      .filter(({ manager }) => deciding.includes(manager))
      .flatMap(({ layers }) => claimOf(layers, route) ?? claimOf(layers, '') ?? [])
    return decided.length > 0
      ? decided
      : claims([...npmLayers, ...others], route).filter(({ layer }) => layer.isProjects)
  }
  const users = (route: Route): Claim[] => {
    const named = claims(npmLayers, route)
    // What the user set as another manager's default has no bearing on a project that is known not to use it.
    if (route === '')
      return used.length > 0 ? named : [...named, ...claims(others, route).filter((one) => !isPublic(one))]
    // The project would take this scope from its default registry, and the user's files say otherwise.
    return [...named, ...claims(others, route), ...projects('')]
  }
  return new Map(
    routesIn(readings).flatMap((route): [Route, Choice][] => {
      const [first, ...rest] = projects(route).length > 0 ? projects(route) : users(route)
      return first === undefined ? [] : [[route, agreed(first, rest)]]
    }),
  )
}

const isPublic = ({ url }: Claim): boolean => url !== null && PUBLIC_HOSTS.includes(url.host)

function agreed(first: Claim, rest: Claim[]): Choice {
  if (first.url === null) return { kind: 'bad-address', source: first.layer.from }
  const url = addressOf(first.url)
  const rival = rest.find((one) => !(one.url && addressOf(one.url) === url) && !(isPublic(one) && isPublic(first)))
  return rival ? { kind: 'disputed', sources: [first.layer.from, rival.layer.from] } : { kind: 'registry', url }
}
