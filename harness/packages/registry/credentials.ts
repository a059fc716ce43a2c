// Turns the credentials of any package manager into npm's, each bound to the registry that it was meant for.
import { unescape as decode } from 'node:querystring'
import { addressOf, claimOf, routesIn } from './routes.js'
import { basic, hostKey, keyOf, type Reading, type Route } from './sources.js'

export const DEFAULT_REGISTRY = 'https://registry.npmjs.org/'

const SETTINGS = ['_authToken', '_auth', 'username', '_password', 'certfile', 'keyfile']
/** pnpm allows a scope after the registry. */
const OF_A_HOST = new RegExp(`^(//.*?):(?:@[^:]+:)?(${SETTINGS.join('|')})$`)

/** A setting, such as `_authToken`, and its value. */
type Login = [string, unknown][]

/** Lines of an `.npmrc` for these registries. For each, the first reading that has a credential gives it. */
export function credentialsFor(urls: string[], readings: Reading[]): Record<string, unknown> {
  const chosen = new Map<string, Login>()
  for (const [host, login] of readings.flatMap(loginsOf)) {
    const usable = login.filter(([, value]) => value && !String(value).includes('${'))
    const isNeeded = urls.some((url) => hostKey(url).startsWith(host))
    if (isNeeded && usable.length > 0 && !chosen.has(host)) chosen.set(host, usable)
  }
  return Object.fromEntries(
    [...chosen].flatMap(([host, login]) => login.map(([name, value]) => [`${host}:${name}`, value])),
  )
}

/** By the start of their keys, best first. */
function loginsOf(reading: Reading): [string, Login][] {
  const { sources, manager } = reading
  const values = Object.assign({}, ...sources.toReversed().map((source) => source.values))
  const hosts = new Map<string, Login>()
  for (const [key, value] of Object.entries(values)) {
    const [, host, name = ''] = OF_A_HOST.exec(key) ?? []
    if (host !== undefined) hosts.set(hostKey(host), [...(hosts.get(hostKey(host)) ?? []), [name, value]])
  }
  const routes = routesIn([reading]).flatMap((route) => {
    const claim = claimOf(sources, route)
    const url = claim ? claim.url : new URL(DEFAULT_REGISTRY)
    return url ? { route, url, host: hostKey(addressOf(url)) } : []
  })
  // In an `.npmrc`, a credential that names no registry may have been meant for any.
  const ofRoute = (route: Route): Login =>
    manager === 'yarn' || manager === 'bun'
      ? ['_authToken', '_auth'].map((name) => {
          const key = keyOf(route, name)
          return [name, sources.find(({ from, values }) => !from.endsWith('npmrc') && key in values)?.values[key]]
        })
      : []
  return [
    ...routes.map(({ url, host }): [string, Login] => [host, inAddress(url)]),
    ...routes.flatMap(({ route, host }): [string, Login][] => (route === '' ? [] : [[host, ofRoute(route)]])),
    ...hosts,
    // Yarn gives its top-level credential to every registry that has none of its own.
    ...routes.flatMap(({ route, host }): [string, Login][] =>
      route === '' || manager === 'yarn' ? [[host, ofRoute('')]] : [],
    ),
  ]
}

function inAddress({ username, password }: URL): Login {
  const [user, secret] = [username, password].map((part) => decode(part))
  if (user === '') return [['_authToken', secret]]
  return [['_auth', basic(`${user}:${secret}`)]]
}
