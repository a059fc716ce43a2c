// What npm must be told so that it fetches packages from where the project's own package manager would.
import { join } from 'node:path'
import { folderHolding } from '../../installed/folders.js'
import { packageManagersOf } from '../../installed/package-manager.js'
import { UsageError } from '../../model/errors.js'
import { bunReadings } from './bun.js'
import { credentialsFor, DEFAULT_REGISTRY } from './credentials.js'
import { askNpm, type NpmSettings, UNREACHABLE } from './npm.js'
import { pnpmReadings } from './pnpm.js'
import { type Choice, chooseRoutes, routeOf } from './routes.js'
import { keyOf, type Reading, type Route, readNpmrcs, settingsInEnv, type Values } from './sources.js'
import { berryReading, classicReading } from './yarn.js'

/** The settings for fetching these packages in the project that holds `cwd`. It refuses if a registry is in doubt. */
export async function readNpmSettings(names: string[], cwd: string, signal?: AbortSignal): Promise<NpmSettings> {
  const root = await askNpm(['prefix'], cwd, names.join(' '), signal)
  const config = JSON.parse(await askNpm(['config', 'list', '--json'], root, names.join(' '), signal))
  // npm does not know a pnpm workspace, whose members share the file at its root.
  const files = [...new Set([root, folderHolding('pnpm-workspace.yaml', root) ?? root])].map((one) =>
    join(one, '.npmrc'),
  )
  const project = await readNpmrcs(
    files.filter((file) => file !== config.userconfig),
    'project',
  )
  const npm = {
    env: settingsInEnv('npm_config_'),
    user: await readNpmrcs([config.userconfig, config.globalconfig], 'user'),
  }
  const readings: Reading[] = [
    { manager: 'npm', sources: [npm.env, ...project, ...npm.user] },
    ...(await pnpmReadings(cwd, npm)),
    await berryReading(cwd),
    await classicReading(cwd, npm),
    ...(await bunReadings(cwd, npm)),
  ]
  const used = packageManagersOf(cwd)
  const choices = [...chooseRoutes(readings, used)]
  const doubts = new Map(
    choices.flatMap(([route, choice]) => (choice.kind === 'registry' ? [] : [[route, doubtOf(route, choice)]])),
  )
  const doubt = [...names.map(routeOf), ''].map((route) => doubts.get(route)).find(Boolean)
  if (doubt) throw new UsageError(`Nothing was fetched for ${names.join(', ')}. ${doubt}`)

  // A dependency may still lie in a scope that is in doubt.
  const routes = choices.map(
    ([route, choice]) => [keyOf(route, 'registry'), choice.kind === 'registry' ? choice.url : UNREACHABLE] as const,
  )
  const ownFirst = [...readings.filter(({ manager }) => used.includes(manager)), ...readings]
  const npmrc: Values = {
    ...Object.assign({}, ...project.toReversed().map(({ values }) => values)),
    ...credentialsFor([DEFAULT_REGISTRY, ...routes.map(([, url]) => url)], ownFirst),
    ...Object.fromEntries(routes),
  }
  const registries = { registry: config.registry, scope: config.scope, ...Object.fromEntries(routes) }
  return { root, npmrc, globalFile: config.globalconfig, registries, doubts: [...doubts.values()] }
}

function doubtOf(route: Route, choice: Exclude<Choice, { kind: 'registry' }>): string {
  const what = route === '' ? 'default registry' : `registry for ${route}`
  return choice.kind === 'disputed'
    ? `The ${what} differs between ${choice.places.join(' and ')}. Make them agree.`
    : `The ${what} in ${choice.place} is not an http or https address. Fix it, or set the variable that it names.`
}
