// From a binary to the package that people depend on, in each layout.
import { mkdirSync, realpathSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ownerOf } from '../../../harness/installed/owner.js'
import { project } from '../../support/cli.js'

const BUILD = { name: 'blob', version: '2.0.0', os: ['linux'], cpu: ['x64'] }
const FAST = { name: 'fast', version: '2.0.0', optionalDependencies: { blob: '2' } }

/** `packages` maps a folder to its manifest, or to the folder that it links to. */
function ownerIn(packages, binary, from = '.') {
  const entries = Object.entries(packages)
  const manifests = entries.filter(([, value]) => typeof value !== 'string')
  const root = realpathSync(
    project(Object.fromEntries(manifests.map(([folder, json]) => [`${folder}/package.json`, JSON.stringify(json)]))),
  )
  for (const [link, target] of entries.filter(([, value]) => typeof value === 'string')) {
    mkdirSync(dirname(join(root, link)), { recursive: true })
    symlinkSync(join(root, target), join(root, link))
  }
  return ownerOf(join(root, binary), join(root, from))
}

test("pnpm's links are followed from a workspace", () => {
  const store = (name) => `node_modules/.pnpm/${name}@2/node_modules`
  const packages = {
    '.': { name: 'root', workspaces: ['packages/*'] },
    'packages/web': { name: 'web', devDependencies: { kit: '2' } },
    'packages/web/node_modules/kit': `${store('kit')}/kit`,
    [`${store('kit')}/kit`]: { name: 'kit', dependencies: { fast: '2' } },
    [`${store('kit')}/fast`]: `${store('fast')}/fast`,
    [`${store('fast')}/fast`]: FAST,
    [`${store('fast')}/blob`]: `${store('blob')}/blob`,
    [`${store('blob')}/blob`]: BUILD,
  }
  for (const from of ['.', 'packages/web'])
    expect(ownerIn(packages, `${store('blob')}/blob/a.node`, from)).toMatchObject({
      package: 'fast',
      via: ['web', 'kit'],
    })
})

test('of two installed versions, the one that uses this build is named', () => {
  const packages = {
    '.': { name: 'app', dependencies: { fast: '2', kit: '1' } },
    'node_modules/fast': FAST,
    'node_modules/blob': BUILD,
    'node_modules/kit': { name: 'kit', dependencies: { fast: '1' } },
    'node_modules/kit/node_modules/fast': { ...FAST, version: '1.0.0' },
    'node_modules/kit/node_modules/blob': { ...BUILD, version: '1.0.0' },
  }
  const owner = ownerIn(packages, 'node_modules/kit/node_modules/blob/a.node')
  expect(owner).toMatchObject({ package: 'fast', version: '1.0.0', via: ['app', 'kit'] })
})

test('a project that lists a platform build itself does not become its owner', () => {
  const app = { name: 'app', version: '2.0.0', optionalDependencies: { blob: '2' }, dependencies: { fast: '2' } }
  const packages = { '.': app, 'node_modules/fast': FAST, 'node_modules/blob': BUILD }
  expect(ownerIn(packages, 'node_modules/blob/a.node')).toMatchObject({ package: 'fast', via: ['app'] })
})

test('an optional addon is not folded, whatever its name', () => {
  const packages = {
    '.': { name: 'app', dependencies: { fast: '2' } },
    'node_modules/fast': { ...FAST, optionalDependencies: { 'fast-linux-x64': '1' } },
    'node_modules/fast-linux-x64': { name: 'fast-linux-x64', os: ['linux'], main: 'index.js' },
    'node_modules/fast-linux-x64/build': { type: 'commonjs' },
  }
  const owner = ownerIn(packages, 'node_modules/fast-linux-x64/build/a.node')
  expect(owner).toMatchObject({ package: 'fast-linux-x64', via: ['app', 'fast'] })
})

test('the project owns its own binary, but not a stray one among the installed packages', () => {
  const packages = { '.': { name: 'app', version: '1.0.0' } }
  expect(ownerIn(packages, 'build/a.node')).toMatchObject({ package: 'app', via: [] })
  expect(ownerIn(packages, 'node_modules/.cache/a.node')).toMatchObject({ package: 'a.node', version: null })
})
