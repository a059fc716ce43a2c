import { homedir } from 'node:os'
import { join } from 'node:path'
import { pnpmMajorOf } from '../../installed/package-manager.js'
import { UsageError } from '../../model/errors.js'
import {
  configHome,
  entriesOf,
  envSource,
  hostKey,
  keyOf,
  type NpmSources,
  type Pair,
  parseYaml,
  projectFiles,
  type Reading,
  readNpmrcs,
  readSources,
  scopeRoute,
  settingsInEnv,
  valuesOf,
} from './sources.js'

/** By registry, then by scope. It also routes each scope to its registry. */
type Auth = Record<string, Record<string, { authToken?: string }>>

interface PnpmSettings {
  registry: string
  /** Either an address for each scope, or scopes for each address. */
  registries: Record<string, string | { scopes?: string[] } | null>
  npmrcAuthFile: string
  _auth: Auth
}

export async function pnpmReadings(cwd: string, npm: NpmSources): Promise<Reading[]> {
  const folder = configFolder()
  const env = settingsInEnv('pnpm_config_')
  const workspace = await readSources(projectFiles('pnpm-workspace.yaml', cwd), 'project', parseSettings)
  const global = await readSources([join(folder, 'config.yaml')], 'user', parseSettings)
  const authFiles = [env.values.npmrc_auth_file, ...[...workspace, ...global].map(({ values }) => values.npmrcAuthFile)]
    .filter((file) => typeof file === 'string')
    .map((file) => file.replace(/^~(?=\/)/, homedir()))
  const first = [
    envSource('pnpm_config__auth', valuesOf(authPairs(authIn(env.values._auth)))),
    env,
    ...workspace.slice(0, 1),
  ]
  const project = await readNpmrcs(projectFiles('.npmrc', cwd), 'project')
  const user = await readNpmrcs([join(folder, 'auth.ini'), join(folder, 'rc'), ...authFiles], 'user')
  const logins = await readSources([join(folder, 'config.yaml')], 'user', parseLogins)
  // pnpm 10 ranks npm's variables above a project's `.npmrc`. pnpm 12 ignores them, and ranks its `config.yaml` there.
  const last = [...user, ...npm.user, ...logins]
  const pnpm10: Reading = { manager: 'pnpm', sources: [...first, npm.env, ...project, ...global, ...last] }
  const pnpm12: Reading = { manager: 'pnpm', sources: [...first, ...global, ...project, ...last] }
  const major = pnpmMajorOf(cwd)
  if (major === null || major === 11) return [pnpm10, pnpm12]
  return [major <= 10 ? pnpm10 : pnpm12]
}

function configFolder(): string {
  const { PNPM_CONFIG_HOME, XDG_CONFIG_HOME, LOCALAPPDATA } = process.env
  if (PNPM_CONFIG_HOME) return PNPM_CONFIG_HOME
  if (!XDG_CONFIG_HOME && process.platform === 'darwin') return join(homedir(), 'Library/Preferences/pnpm')
  if (!XDG_CONFIG_HOME && process.platform === 'win32' && LOCALAPPDATA) return join(LOCALAPPDATA, 'pnpm/config')
  return join(configHome(), 'pnpm')
}

async function parseSettings(text: string) {
  const { registries, ...others } = await parseYaml<PnpmSettings>(text)
  const routes = entriesOf(registries).flatMap(([key, value]): Pair[] =>
    typeof value === 'string'
      ? [[keyOf(key === 'default' ? '' : scopeRoute(key), 'registry'), value]]
      : (value?.scopes ?? []).map((scope) => [keyOf(scopeRoute(scope), 'registry'), key]),
  )
  return valuesOf([...entriesOf(others), ...routes])
}

const parseLogins = async (text: string) => valuesOf(authPairs((await parseYaml<PnpmSettings>(text))._auth))

function authIn(json: unknown = '{}'): Auth {
  try {
    return JSON.parse(String(json))
  } catch {
    throw new UsageError("pnpm_config__auth is not JSON, so the project's registries are not known. Fix or unset it.")
  }
}

function authPairs(auth: Auth | undefined): Pair[] {
  return entriesOf(auth).flatMap(([url, scopes]) =>
    entriesOf(scopes).flatMap(([scope, credential]): Pair[] => [
      [keyOf(scopeRoute(scope), 'registry'), url],
      [`${hostKey(url)}:_authToken`, credential?.authToken],
    ]),
  )
}
