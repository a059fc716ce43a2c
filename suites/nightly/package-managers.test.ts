// `check` with each npm, pnpm and Yarn. The first run downloads each npm and Node.
import { symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { fetchNode } from '../../scripts/lib/node-versions.mjs'
import { expectOwnRegistries, expectUnbuiltNotCached } from '../e2e/check/npm-cases.js'
import { registry } from '../e2e/check/registry.js'
import { checkJson } from '../e2e/check/support.js'
import { everyWayGets, versionsSeen, WAYS_TO_LOAD } from '../e2e/check/ways-to-load.js'
import { CLI, cleanEnv, fixture, project, ROOT } from '../support/cli.js'

const BINARY = fixture('build/data-race-fixed.node')
const SMALL = ['--repeat', '1', '--workers', '1', '--iterations', '1']
const MANAGERS = [
  { title: 'npm 10', version: '10', command: 'npm' },
  { title: 'npm 11', version: '11', command: 'npm' },
  { title: 'npm 12', version: '12', command: 'npm', node: '24' },
  { title: 'pnpm', command: 'pnpm' },
  { title: 'Yarn PnP', command: 'yarn' },
]

/** A PATH that starts with the package manager, and with the Node that it needs. */
async function pathWith({ version, command, node }) {
  const root = version ? await installInCache([{ name: command, version }], { allowScripts: false }) : ROOT
  const bin = project()
  symlinkSync(join(root, 'node_modules/.bin', command), join(bin, command))
  return [bin, dirname(node ? await fetchNode(node) : process.execPath), process.env.PATH].join(delimiter)
}

test.for(MANAGERS.filter(({ command }) => command === 'npm'))('name@version with $title', async (manager) => {
  const env = { PATH: await pathWith(manager) }
  expect((await execa('npm', ['--version'], { env })).stdout.split('.')[0]).toBe(manager.version)
  await expectOwnRegistries(env)
  await expectUnbuiltNotCached(BINARY, env)
})

test.for(MANAGERS)('by name, after $title blocked the build', async (manager) => {
  const files = {
    'binding.gyp': '{}',
    'install.js': `require('fs').copyFileSync(${JSON.stringify(BINARY)}, 'addon.node')`,
    'index.js': `try { exports.sum = require('./addon.node').sum } catch {}
      Object.defineProperty(exports, 'version', { get: () => (exports.sum?.(1), 2) })`,
  }
  const served = await registry({ files })
  const cwd = project({
    ...WAYS_TO_LOAD,
    'package.json': '{ "name": "app", "dependencies": { "kite": "2.0.0" } }',
    '.npmrc': 'ignore-scripts=true\nstore-dir=.store',
    '.yarnrc.yml': `npmRegistryServer: http://${served.host}\nunsafeHttpWhitelist: [127.0.0.1]\nenableScripts: false
globalFolder: .yarn/global\nenableTelemetry: false\nenableImmutableInstalls: false\nenableHardenedMode: false\npnpEnableEsmLoader: true`,
  })
  const env = cleanEnv({ ...served.env, PATH: await pathWith(manager), ISOMATRIX_CACHE: project() })
  const options = { cwd, env, extendEnv: false }
  await execa(manager.command, ['install'], options)
  const [program, ...start] = manager.command === 'yarn' ? ['yarn', 'node'] : [process.execPath]
  const args = [...start, CLI, 'check', 'kite', 'ways/*', '--mode', 'threads,fork', ...SMALL, '--reporter', 'json']

  const refused = await execa(program, args, { ...options, reject: false })
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('no binary') })
  await execa(refused.stderr.match(/Run its install scripts: (.*)/)[1], { ...options, shell: true })

  const result = JSON.parse((await execa(program, args, { ...options, reject: false })).stdout)
  expect(result.cells.filter(({ ok }) => !ok).map(({ id, message }) => `${id}: ${message}`)).toEqual([])
  expect(versionsSeen(result)).toEqual(everyWayGets(2, ['threads', 'fork']))
  expect(result.check.uses).toContainEqual({
    id: 'vitest-forks',
    notes: [],
    use: 'Vitest forks',
    condition: null,
    verdict: 'no-faults-seen',
    detail: '0 of 5 trials in fork',
  })
})

test.for(['22', '24', '26'])('every way of loading gets the target on Node %s', async (major) => {
  const { env } = await registry()
  const cwd = project({ ...WAYS_TO_LOAD, 'node_modules/kite/index.js': 'exports.version = 1' })
  const args = ['kite@2.0.0', 'ways/*', '--mode', 'threads', ...SMALL, '--runtime', await fetchNode(major)]
  const { result } = await checkJson(cwd, args, env)
  expect(Object.values(versionsSeen(result))).toEqual([2, 2, 2, 2, 2])
  expect(result.notices.join()).not.toMatch(/never loaded|not the target/)
})
