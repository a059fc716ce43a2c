import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import { afterEach, expect, test, vi } from 'vitest'
import { installInCache } from '../../../harness/packages/registry/install.js'
import { readNpmSettings } from '../../../harness/packages/registry/settings.js'
import { project } from '../../support/cli.js'
import { registry } from './registry.js'
import { check } from './support.js'

// npm's own settings are the same in every case, and asking for them takes longer than all the rest.
vi.mock('../../../harness/packages/registry/npm.js', async (original) => ({
  ...(await original()),
  askNpm: async ([command], cwd) =>
    command === 'prefix'
      ? cwd
      : JSON.stringify({ userconfig: join(process.env.HOME, '.npmrc'), globalconfig: join(cwd, 'none') }),
}))
afterEach(() => vi.unstubAllEnvs())

const OURS = 'http://127.0.0.1:1/npm/'
const OTHER = 'http://127.0.0.1:2/'
const TOKEN = { '//127.0.0.1:1/npm/:_authToken': 'secret' }
const LOGIN = { '//127.0.0.1:1/npm/:_auth': btoa('me:secret') }
const SCOPED = { '@acme:registry': OURS }
const BERRY = { 'yarn.lock': '__metadata:\n' }
const CLASSIC = { 'yarn.lock': '# yarn lockfile v1\n' }
const pnpm = (version) => ({ 'package.json': JSON.stringify({ packageManager: `pnpm@${version}` }) })
const variable = (name) => `\${${name}}`

/** A member of a workspace with these files. Names that start with `~` are in the home folder. */
function member(files, env = {}) {
  const named = Object.entries(files).map(([name, text]) => [
    name.replace(/^(~\/)?/, (home) => (home ? 'home/' : 'root/')),
    text,
  ])
  const top = project({
    'home/.npmrc': `registry=${OTHER}`,
    'root/app/package.json': '{}',
    ...Object.fromEntries(named),
  })
  for (const name of Object.keys(process.env))
    if (/^(p?npm_config|yarn|bun|xdg)_/i.test(name)) vi.stubEnv(name, undefined)
  for (const [name, value] of Object.entries({
    HOME: join(top, 'home'),
    ISOMATRIX_CACHE: join(top, 'cache'),
    KITE: 'secret',
    ...env,
  }))
    vi.stubEnv(name, value)
  return join(top, 'root/app')
}

test.for([
  [
    'pnpm, by scope',
    {
      'pnpm-workspace.yaml': `registries:\n  '@acme': ${OURS}`,
      '~/.config/pnpm/auth.ini': '//127.0.0.1:1/npm/:_authToken=secret',
    },
    { ...SCOPED, ...TOKEN },
  ],
  ['pnpm, by address', { 'pnpm-workspace.yaml': `registries:\n  ${OURS}:\n    scopes: ['@']` }, { registry: OURS }],
  [
    "pnpm's login",
    { 'pnpm-lock.yaml': '', '~/.config/pnpm/config.yaml': `_auth:\n  ${OURS}:\n    '@acme': { authToken: secret }` },
    { ...SCOPED, ...TOKEN },
  ],
  ["pnpm's variable", { 'pnpm-lock.yaml': '' }, { registry: OURS }, { pnpm_config_registry: OURS }],
  ["pnpm 10, with npm's variable", pnpm('10.34.10'), { registry: OURS }, { npm_config_registry: OURS }],
  ["pnpm 12, with npm's variable", pnpm('12.0.0'), { registry: OTHER }, { npm_config_registry: OURS }],
  [
    'Yarn, with the token at home',
    {
      ...BERRY,
      '.yarnrc.yml': `\uFEFFnpmScopes:\r\n  acme:\r\n    npmRegistryServer: "${OURS}"\r\n`,
      '~/.yarnrc.yml': `npmScopes: { acme: { npmAuthToken: "${variable('KITE')}" } }`,
    },
    { ...SCOPED, ...TOKEN, registry: OTHER },
  ],
  [
    'Yarn, by host',
    {
      ...BERRY,
      '.yarnrc.yml': `npmRegistryServer: ${variable(`UNSET:-${OURS}`)}\nnpmRegistries: { "//127.0.0.1:1/npm": { npmAuthIdent: "me:secret" } }`,
    },
    { registry: OURS, ...LOGIN },
  ],
  [
    "Yarn's variables",
    BERRY,
    { registry: OURS, ...TOKEN },
    { YARN_NPM_REGISTRY_SERVER: OURS, YARN_NPM_AUTH_TOKEN: 'secret' },
  ],
  ["Yarn 1's flag", { ...CLASSIC, '.yarnrc': `--install.registry ${OURS}` }, { registry: OURS }],
  ['Yarn 1', { ...CLASSIC, '.yarnrc': `# ours\n"@acme:registry" "${OURS}"\n` }, SCOPED],
  [
    "Yarn 1's run",
    { ...CLASSIC, '.npmrc': `registry=${OURS}` },
    { registry: OURS },
    { npm_config_registry: 'https://registry.yarnpkg.com' },
  ],
  [
    'Bun, with .env',
    {
      'bun.lock': '',
      '.env': 'OWN=secret',
      'bunfig.toml': `[install.scopes]\nacme = { url = "${OURS}", token = "$OWN" }`,
    },
    { ...SCOPED, ...TOKEN },
  ],
  [
    'Bun, at home',
    { 'bun.lock': '', '~/.bunfig.toml': 'install.registry = "http://me:secret@127.0.0.1:1/npm"' },
    { registry: OURS, ...LOGIN },
  ],
  ['a project without a lockfile', { '.yarnrc.yml': `npmRegistryServer: ${OURS}` }, { registry: OURS }],
  [
    "npm, beside another's default",
    { 'package-lock.json': '{}', '~/.yarnrc.yml': `npmRegistryServer: ${OURS}\nnpmAuthToken: secret` },
    { registry: OTHER },
  ],
  ["npm's variable", { 'app/.npmrc': `registry=${OTHER}` }, { registry: OURS }, { NPM_CONFIG_REGISTRY: OURS }],
])('the registry of %s', async ([, files, expected, env]) => {
  const { npmrc } = await readNpmSettings(['@acme/kite'], member(files, env))
  expect(npmrc).toEqual({ registry: OTHER, ...expected })
})

test.for([
  [
    /differs between .*\.npmrc and .*\.yarnrc\.yml/,
    { ...BERRY, '.yarnrc.yml': `npmRegistryServer: ${OURS}`, '~/.npmrc': `@acme:registry=${OTHER}` },
  ],
  [
    /between .*config\.yaml/,
    { 'pnpm-lock.yaml': '', '.npmrc': `registry=${OTHER}`, '~/.config/pnpm/config.yaml': `registry: ${OURS}` },
  ],
  [/default registry differs between the variables/, { 'pnpm-lock.yaml': '' }, { npm_config_registry: OURS }],
  [/default registry differs between the variables/, pnpm('>=10'), { npm_config_registry: OURS }],
  [/for @acme differs between the variables/, { 'pnpm-lock.yaml': '' }, { 'npm_config_@acme:registry': OURS }],
  [/for @acme differs between the variables/, pnpm('12.0.0'), { 'npm_config_@acme:registry': OURS }],
  [/default registry differs/, { ...BERRY, 'package-lock.json': '{}', '.yarnrc.yml': `npmRegistryServer: ${OURS}` }],
  [
    /for @acme in .* is not an http/,
    { '.yarnrc.yml': `npmScopes: { acme: { npmRegistryServer: "${variable('UNSET')}" } }` },
  ],
  [/^Cannot read \S*\.yarnrc\.yml \(bad syntax at line 1\)[^"]*$/, { '.yarnrc.yml': 'npmAuthToken: "secret' }],
  [/bunfig\.toml \(bad syntax at line 2\)/, { 'bunfig.toml': '[install]\nregistry = http' }],
])('a registry in doubt is refused with %s', async ([message, files, env]) => {
  await expect(readNpmSettings(['@acme/kite'], member(files, env))).rejects.toThrow(message)
})

test('a dependency in a scope that is in doubt is asked of no registry', async () => {
  const { env, requests } = await registry({ fields: { '2.0.0': { dependencies: { '@acme/tail': '1' } } } })
  const cwd = member({ '.yarnrc.yml': 'npmScopes: { acme: { npmRegistryServer: nowhere } }' }, env)
  await expect(installInCache([{ name: 'kite', version: '2.0.0' }], { allowScripts: false, cwd })).rejects.toThrow(
    'registry for @acme',
  )
  expect(requests).toEqual(['/kite'])
})

test("a private name goes only to its registry, in a workspace that pnpm's init made", async () => {
  const fallback = await registry()
  const { host } = await registry({ name: '@my_org/kite', token: 'secret' })
  const root = project({
    'package.json':
      '{ "devEngines": { "packageManager": { "name": "pnpm", "version": "12.0.0", "onFail": "download" } } }',
    'pnpm-workspace.yaml': `registries:\n  '@my_org': http://${host}`,
    '.npmrc': `//${host}/:_authToken=secret\nstrict-ssl=false\nfetch-retries=0`,
    'src/index.js': '',
  })
  const { stdout, stderr } = await check(
    join(root, 'src'),
    ['@my_org/kite@2.0.0', '--mode', 'serial', '--repeat', '1'],
    fallback.env,
  )
  expect(stdout, stderr).toContain('@my_org/kite 2.0.0')
  expect(fallback.requests).toEqual([])
})

const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))

/** Starts a process in a session of its own, whose parent is gone, and gives its pid. */
const DAEMON = `require('child_process').execSync('setsid sleep 60 >/dev/null 2>&1 & echo $!').toString().trim()`

test('an install script that fails leaves no daemon, and shows no token', async () => {
  const script = `console.error('daemon', ${DAEMON}, Object.values(process.env).filter((one) => /^FAKE/.test(one))); process.exit(1)`
  const { env, host } = await registry({ files: { 'install.js': script }, token: 'FAKE_TOKEN' })
  const cwd = member({ '.npmrc': `//${host}/:_authToken=FAKE_TOKEN` }, env)
  const { message } = await installInCache([{ name: 'kite', version: '2.0.0' }], { allowScripts: true, cwd }).catch(
    Object,
  )
  const [, pid, printed] = /daemon (\d+) (.*)/.exec(message)
  expect([isRunning(pid), printed]).toEqual([false, expect.stringMatching(/^\[ '<secret:\w+>' \]$/)])
})

test.for(['SIGKILL', 'SIGINT'])('%s during an install leaves no process and no token', async (signal) => {
  const pids = join(project(), 'pids')
  const script = `const fs = require('fs'), file = ${JSON.stringify(pids)}
    fs.writeFileSync(file + '.new', [process.pid, process.ppid, ${DAEMON}].join(' ')); fs.renameSync(file + '.new', file); setTimeout(() => {}, 60_000)`
  const { env, host } = await registry({ files: { 'install.js': script }, token: 'FAKE_TOKEN' })
  const cwd = project({ 'package.json': '{}', '.npmrc': `//${host}/:_authToken=FAKE_TOKEN` })
  const cache = join(cwd, '.cache')
  const running = check(cwd, ['kite@2.0.0', '--allow-scripts'], env)
  await vi.waitUntil(() => existsSync(pids), { timeout: 30_000 })
  const texts = globSync('**', { cwd: cache, dot: true }).map((file) => readFileSync(join(cache, file), 'utf8'))
  expect(texts.join()).toContain(':_authToken=')
  expect(texts.join()).not.toContain('FAKE_TOKEN')
  running.kill(signal)
  await running
  await vi.waitFor(
    () => {
      expect(readFileSync(pids, 'utf8').split(' ').filter(isRunning)).toEqual([])
      expect(readdirSync(join(cache, 'packages'))).toEqual([])
    },
    { timeout: 10_000 },
  )
})
