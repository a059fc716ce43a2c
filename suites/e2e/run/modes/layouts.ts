// Modules resolve in a cell as in plain Node, in projects that real package managers have installed from local files.
import { copyFileSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect } from 'vitest'
import { MODE_NAMES } from '../../../../harness/model/modes.js'
import { CLI, cleanEnv, fixture, project, ROOT } from '../../../support/cli.js'

const YARN = join(ROOT, 'node_modules/@yarnpkg/cli-dist/bin/yarn.js')
const PNPM = join(ROOT, 'node_modules/pnpm/bin/pnpm.cjs')
const NODE = process.execPath

/** How each manager installs, names a package of the workspace, and starts Node. */
const MANAGERS = {
  npm: { install: ['npm', 'install', '--offline', '--no-audit'], sibling: '*', node: [NODE] },
  pnpm: {
    install: [NODE, PNPM, 'install', '--offline', '--no-frozen-lockfile', '--store-dir', '.store'],
    sibling: 'workspace:*',
    node: [NODE],
  },
  'Yarn PnP': { install: [NODE, YARN, 'install'], sibling: 'workspace:*', node: [NODE, YARN, 'node'] },
}

const manifest = (name, rest = {}) => JSON.stringify({ name, version: '1.0.0', ...rest })
const CHECK = `() => { deepStrictEqual([wrapper, sibling, linked], JSON.parse(process.env.EXPECTED)) }`
const IMPORTS = `import { deepStrictEqual } from 'node:assert'
  import wrapper from 'wrapper'
  import sibling from 'sibling'
  import linked from './linked/index.cjs'`

/** `wrapper` finds its binary in a package that only it depends on, as prebuilt addons do. */
const files = (folder, sibling) => ({
  'package.json': manifest('root', {
    private: true,
    type: 'module',
    workspaces: ['packages/*'],
    dependencies: { wrapper: 'file:./wrapper.tgz', sibling },
  }),
  'pnpm-workspace.yaml': 'packages: [packages/*]\n',
  '.yarnrc.yml':
    'enableNetwork: false\nenableTelemetry: false\nenableImmutableInstalls: false\nglobalFolder: .global\npnpEnableEsmLoader: true\n',
  'yarn.lock': '',
  'wrapper/package/package.json': manifest('wrapper', { dependencies: { binary: `file:${folder}/binary.tgz` } }),
  'wrapper/package/index.js': `require('binary'); module.exports = [__filename, require.resolve('binary')]`,
  'binary/package/package.json': manifest('binary', { main: 'addon.node' }),
  'packages/sibling/package.json': manifest('sibling'),
  'packages/sibling/index.js': 'module.exports = __filename',
  'real/index.cjs': 'module.exports = __filename',
  'plain.cjs': `console.log(JSON.stringify([require('wrapper'), require('sibling'), require('./linked/index.cjs')]))`,
  'common.cjs': `const { deepStrictEqual } = require('node:assert')
    const [wrapper, sibling, linked] = [require('wrapper'), require('sibling'), require('./linked/index.cjs')]
    module.exports = ${CHECK}`,
  'module.js': `${IMPORTS}\nexport default ${CHECK}`,
  'typed.ts': `${IMPORTS}\nconst call: () => void = ${CHECK}\nexport default call`,
})

async function install({ install: [program, ...args], sibling }) {
  const cwd = realpathSync(project())
  for (const [name, text] of Object.entries(files(cwd, sibling))) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    writeFileSync(join(cwd, name), text)
  }
  copyFileSync(fixture('build/data-race-fixed.node'), join(cwd, 'binary/package/addon.node'))
  symlinkSync('real', join(cwd, 'linked'))
  for (const name of ['binary', 'wrapper']) await execa('tar', ['czf', `${name}.tgz`, '-C', name, 'package'], { cwd })
  await execa(program, args, { cwd, env: { npm_config_cache: join(cwd, '.cache') } })
  return cwd
}

export const LAYOUTS = Object.keys(MANAGERS)
/** Between them, these start every kind of worker and evaluate a workload in every way. */
export const WAYS_TO_LOAD = ['threads', 'fork', 'spawn', 'forkserver', 'sequential', 'reevaluate', 'realm']
export const OTHER_MODES = MODE_NAMES.filter((mode) => !WAYS_TO_LOAD.includes(mode))

export async function expectPlainResolution(name, modes) {
  const cwd = await install(MANAGERS[name])
  const [program, ...start] = MANAGERS[name].node
  const node = (args, env) =>
    execa(program, [...start, ...args], { cwd, env: cleanEnv(env), extendEnv: false, reject: false })
  const { stdout: EXPECTED } = await node(['plain.cjs'])
  expect(JSON.parse(EXPECTED).slice(1)).toEqual([`${cwd}/packages/sibling/index.js`, `${cwd}/real/index.cjs`])

  const flags = ['--mode', modes.join(), '--workers', '1', '--iterations', '1', '--reporter', 'json']
  const { stdout } = await node([CLI, 'run', 'common.cjs', 'module.js', 'typed.ts', ...flags], { EXPECTED })
  const { cells } = JSON.parse(stdout)
  expect(cells).toHaveLength(3 * modes.length)
  const others = cells.filter(({ outcome }) => outcome !== 'passed')
  // Yarn resolves imports on a thread of its own, which a fork server's children lack.
  const cannotImport = ({ mode, plan, workload }) =>
    name === 'Yarn PnP' && workload !== 'common' && (plan ?? [mode]).includes('forkserver')
  expect(others.map(({ id, outcome, message }) => [id, outcome, message])).toEqual(
    cells.filter(cannotImport).map(({ id }) => [id, 'skipped', expect.stringContaining('module hooks')]),
  )
}
