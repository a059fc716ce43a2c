import { homedir } from 'node:os'
import { join } from 'node:path'
import {
  basic,
  configHome,
  entriesOf,
  envBeside,
  envSource,
  expand,
  hostKey,
  type NpmSources,
  type Pair,
  parseYaml,
  projectFiles,
  type Reading,
  readNpmrcs,
  readSources,
  registryPairs,
  scopeRoute,
  settingsInEnv,
  type Values,
  valuesOf,
} from './sources.js'

interface BerryRegistry {
  npmRegistryServer?: string
  npmAuthToken?: string
  /** `user:password`, plain or in base64. */
  npmAuthIdent?: string
}

interface BerrySettings extends BerryRegistry {
  npmScopes?: Record<string, BerryRegistry | null>
  npmRegistries?: Record<string, BerryRegistry | null>
  injectEnvironmentFiles?: string[]
}

/** Yarn 2 and later read no `.npmrc`. */
export async function berryReading(cwd: string): Promise<Reading> {
  const { YARN_RC_FILENAME, YARN_NPM_REGISTRY_SERVER, YARN_NPM_AUTH_TOKEN, YARN_NPM_AUTH_IDENT } = process.env
  const name = YARN_RC_FILENAME || '.yarnrc.yml'
  const env = {
    npmRegistryServer: YARN_NPM_REGISTRY_SERVER || undefined,
    npmAuthToken: YARN_NPM_AUTH_TOKEN,
    npmAuthIdent: YARN_NPM_AUTH_IDENT,
  }
  const sources = [
    envSource('the variables YARN_NPM_*', berryValues(env, process.env)),
    ...(await readSources(projectFiles(name, cwd), 'project', parseBerry)),
    ...(await readSources([join(homedir(), name)], 'user', parseBerry)),
  ]
  return { manager: 'yarn', sources }
}

async function parseBerry(text: string, file: string): Promise<Values> {
  const settings = await parseYaml<BerrySettings>(text)
  const envFiles = (settings.injectEnvironmentFiles ?? ['.env.yarn']).map((name) => name.replace(/\?$/, ''))
  return berryValues(settings, envBeside(file, envFiles))
}

function berryValues(settings: BerrySettings, env: NodeJS.ProcessEnv): Values {
  const pairs = (owner: string, registry: BerryRegistry | null): Pair[] => {
    const ident = registry?.npmAuthIdent && expand(registry.npmAuthIdent, env)
    const auth = ident?.includes(':') ? basic(ident) : ident
    return registryPairs(owner, registry?.npmRegistryServer, registry?.npmAuthToken, auth)
  }
  const scopes = entriesOf(settings.npmScopes).flatMap(([scope, registry]) => pairs(scopeRoute(scope), registry))
  const hosts = entriesOf(settings.npmRegistries).flatMap(([url, registry]) => pairs(hostKey(url), registry))
  return valuesOf([...pairs('', settings), ...scopes, ...hosts], env)
}

/** Yarn 1 asks every `.npmrc` before any `.yarnrc`, unless that gives it the flag `--registry`. */
export async function classicReading(cwd: string, npm: NpmSources): Promise<Reading> {
  const userFiles = [join(homedir(), '.yarnrc'), join(configHome(), 'yarn'), '/usr/local/share/.yarnrc']
  const yarnrcs = [
    ...(await readSources(projectFiles('.yarnrc', cwd), 'project', parseClassic)),
    ...(await readSources(userFiles, 'user', parseClassic)),
  ]
  const sources = [
    ...yarnrcs.map((source) => ({ ...source, values: valuesOf([['registry', source.values['--registry']]]) })),
    npm.env,
    settingsInEnv('yarn_'),
    ...(await readNpmrcs(projectFiles('.npmrc', cwd), 'project')),
    ...npm.user,
    ...yarnrcs,
  ]
  return { manager: 'yarn-classic', sources }
}

/** Each line is a key and a value, either of which may be in quotes. A flag may name its command: `--add.registry`. */
function parseClassic(text: string): Values {
  const lines = text.matchAll(/^[ \t]*["']?([^\s"'#]+?)["']?:?[ \t]+["']?([^\s"']+)/gm)
  return valuesOf([...lines].map(([, key = '', value]) => [key.replace(/^--(?:add|install|\*)\./, '--'), value]))
}
