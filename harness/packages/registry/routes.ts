// Decides which registry each package comes from. Where the settings leave a doubt, none is chosen.
import type { PackageManager } from '../../installed/package-manager.js'
import { keyOf, type Reading, type Route, type Source } from './sources.js'

export type Choice =
  { kind: 'registry'; url: string } | { kind: 'disputed'; places: string[] } | { kind: 'bad-address'; place: string }

/** A source's address for a route. It is null if it is no address, as when it needs a variable that is not set. */
interface Claim {
  source: Source
  url: URL | null
}

const PUBLIC_HOSTS = ['registry.npmjs.org', 'registry.yarnpkg.com']

export const routeOf = (name: string): Route => (name.startsWith('@') ? name.slice(0, name.indexOf('/')) : '')

export function routesIn(readings: Reading[]): Route[] {
  const keys = readings.flatMap(({ sources }) => sources.flatMap(({ values }) => Object.keys(values)))
  return [...new Set(['', ...keys.flatMap((key) => /^(@[^:\s]+):registry$/.exec(key)?.[1] ?? [])])].sort()
}

export function claimOf(sources: Source[], route: Route): Claim | undefined {
  const key = keyOf(route, 'registry')
  const source = sources.find(({ values }) => values[key] !== undefined)
  if (source === undefined) return undefined
  const text = String(source.values[key]).trim()
  const isAddress = /^https?:\/\//i.test(text) && !text.includes('${') && URL.canParse(text)
  return { source, url: isAddress ? new URL(text) : null }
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
  const readByNpm = npm.flatMap(({ sources }) => sources.map(({ from }) => from))
  const others = readings.map(({ sources }) => sources.filter(({ from }) => !readByNpm.includes(from)))
  const claims = (stacks: Source[][], route: Route) => stacks.flatMap((sources) => claimOf(sources, route) ?? [])
  const npmSources = npm.map(({ sources }) => sources)

  const projects = (route: Route): Claim[] => {
    // Where only some versions of a manager know of a scope, the others take it from their default registry.
    const deciding = own.filter(({ sources }) => claimOf(sources, route)).map(({ manager }) => manager)
    const decided = own
      .filter(({ manager }) => deciding.includes(manager))
      .flatMap(({ sources }) => claimOf(sources, route) ?? claimOf(sources, '') ?? [])
    return decided.length > 0
      ? decided
      : claims([...npmSources, ...others], route).filter(({ source }) => source.isProjects)
  }
  const users = (route: Route): Claim[] => {
    const named = claims(npmSources, route)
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
  if (first.url === null) return { kind: 'bad-address', place: first.source.from }
  const url = addressOf(first.url)
  const rival = rest.find((one) => !(one.url && addressOf(one.url) === url) && !(isPublic(one) && isPublic(first)))
  return rival ? { kind: 'disputed', places: [first.source.from, rival.source.from] } : { kind: 'registry', url }
}
