import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { strToU8, zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { ownerOf } from '../../../harness/installed/owner.js'
import { findAddons } from '../../../harness/packages/discover/addons.js'
import { readProjectTree } from '../../../harness/packages/discover/project-tree.js'
import { findInProject } from '../../../harness/packages/target/resolve-target.js'
import { addon, appWith, binary, link, scan, tree } from './support.js'

const found = (root) =>
  findAddons(readProjectTree(root)).map(({ name, version, via, missing }) =>
    [name, version, ...via, ...(missing ? [`(${missing.has})`] : [])].join(' '),
  )

const HERE = { os: [process.platform], cpu: [process.arch] }
const BUILD = `fast-${process.platform}-${process.arch}`
const APP = { name: 'app', dependencies: { kit: '1', fast: '2' } }
const KIT = { name: 'kit', version: '1.0.0', dependencies: { fast: '1' } }
const FAST = { name: 'fast', version: '2.0.0', optionalDependencies: { [BUILD]: '2', 'fast-aix-ppc64': '2' } }
const FAST_BUILD = { version: '2.0.0', ...HERE }
const BOTH_VERSIONS = ['fast 1.0.0 app kit', 'fast 2.0.0 app']

const hoisted = () => ({
  'package.json': APP,
  'node_modules/kit/package.json': KIT,
  ...addon('node_modules/kit/node_modules/fast', 'fast'),
  'node_modules/fast/package.json': FAST,
  ...addon(`node_modules/${BUILD}`, BUILD, undefined, FAST_BUILD),
})

test('a hoisted install gives each version once, with its platform package folded', () => {
  expect(found(tree(hoisted()))).toEqual(BOTH_VERSIONS)
})

test("isomatrix is not among a project's addons", () => {
  expect(found(tree({ ...hoisted(), ...addon('node_modules/isomatrix', 'isomatrix') }))).toEqual(BOTH_VERSIONS)
})

test.for(['.pnpm', '.bun', '.store'])('so does an isolated install in %s, without what is stale there', (store) => {
  const at = (id, name) => `node_modules/${store}/${id}/node_modules/${name}`
  const root = tree({
    'package.json': APP,
    'node_modules/kit': link(at('kit@1', 'kit')),
    'node_modules/fast': link(at('fast@2', 'fast')),
    [`${at('kit@1', 'kit')}/package.json`]: KIT,
    [at('kit@1', 'fast')]: link(at('fast@1', 'fast')),
    ...addon(at('fast@1', 'fast'), 'fast'),
    [`${at('fast@2', 'fast')}/package.json`]: FAST,
    [at('fast@2', BUILD)]: link(at('build@2', BUILD)),
    ...addon(at('build@2', BUILD), BUILD, undefined, FAST_BUILD),
    ...addon(at('removed@1', 'removed'), 'removed'),
  })
  expect(found(root)).toEqual(BOTH_VERSIONS)
})

const PNP_FORMS = {
  'a string': (json) => ({
    '.pnp.cjs': `throw 0\nconst RAW_RUNTIME_STATE =\n'${json.replace(/['\\\n]/g, '\\$&')}';\n`,
  }),
  'an object': (json) => ({ '.pnp.cjs': `throw 0\nreturn hydrateRuntimeState(${json}, {basePath: __dirname});` }),
  'its own file': (json) => ({ '.pnp.cjs': 'throw 0', '.pnp.data.json': json }),
}

test.for(Object.keys(PNP_FORMS))("so does Plug'n'Play with its data in %s", (form) => {
  const zip = (name, manifest, files = {}) =>
    zipSync({ [`node_modules/${name}`]: { 'package.json': strToU8(JSON.stringify(manifest)), ...files } })
  const at = (packageLocation, dependencies = {}) => ({
    packageLocation,
    packageDependencies: Object.entries(dependencies),
  })
  const packageRegistryData = [
    ['app', [['workspace:.', at('./', { kit: 'virtual:1', fast: 'npm:2', "it's": null })]]],
    [
      'kit',
      [['virtual:1', at('./.yarn/__virtual__/kit-1/0/cache/kit.zip/node_modules/kit/', { fast: ['fast', 'npm:1'] })]],
    ],
    [
      'fast',
      [
        ['npm:1', at('./.yarn/cache/fast-1.zip/node_modules/fast/')],
        ['npm:2', at('./.yarn/cache/fast-2.zip/node_modules/fast/', { [BUILD]: 'npm:2', 'fast-aix-ppc64': 'npm:2' })],
      ],
    ],
    [BUILD, [['npm:2', at(`./.yarn/unplugged/build/node_modules/${BUILD}/`)]]],
    ['fast-aix-ppc64', [['npm:2', at('./.yarn/unplugged/absent/node_modules/fast-aix-ppc64/')]]],
  ]
  const root = tree({
    'package.json': APP,
    ...PNP_FORMS[form](JSON.stringify({ packageRegistryData }, null, 2)),
    '.yarn/cache/kit.zip': zip('kit', KIT),
    '.yarn/cache/fast-1.zip': zip(
      'fast',
      { name: 'fast', version: '1.0.0' },
      { 'a.node': readFileSync(binary().copy) },
    ),
    '.yarn/cache/fast-2.zip': zip('fast', FAST),
    ...addon(`.yarn/unplugged/build/node_modules/${BUILD}`, BUILD, undefined, FAST_BUILD),
  })
  expect(found(root)).toEqual(BOTH_VERSIONS)
})

test.for([
  { 'package.json': { name: 'app', workspaces: ['packages/*', '!packages/old'] } },
  {
    'package.json': { name: 'app' },
    'pnpm-workspace.yaml': "packages:\n  - packages/* # all\n  - '!packages/old'\nother:\n  - test/*\n",
  },
])('workspaces count, and other folders of the project do not', (files) => {
  const root = tree({
    ...files,
    ...addon('packages/core', '@acme/core'),
    ...addon('packages/old', 'old'),
    ...addon('test/fixture', 'fixture'),
    'dist/bundled.node': binary(),
    'packages/web/package.json': { name: 'web', dependencies: { fast: '1' }, optionalDependencies: { [BUILD]: '2' } },
    ...addon('packages/web/node_modules/fast', 'fast'),
  })
  expect(found(root)).toEqual(['@acme/core 1.0.0', 'fast 1.0.0 web'])
  expect(found(join(root, 'packages/web'))).toEqual(['fast 1.0.0 web'])
})

test('an addon without its binary is found, and what is only for other platforms is not', () => {
  const root = tree({
    'package.json': { name: 'app' },
    'node_modules/unbuilt/package.json': { name: 'unbuilt', version: '1.0.0' },
    'node_modules/unbuilt/binding.gyp': '{}',
    'node_modules/fast/package.json': FAST,
    'node_modules/tool/package.json': { name: 'tool' },
    'node_modules/tool/windows.node': 'MZ',
    'node_modules/events/package.json': { name: 'events', os: ['aix'] },
    'node_modules/events/binding.gyp': '{}',
  })
  expect(found(root)).toEqual(['fast 2.0.0 app (optional-dependency)', 'unbuilt 1.0.0 app (sources)'])
})

test('so are an empty binary, one under another extension and a nested one that nothing declares', () => {
  const manifest = (name, more) => ({ [`node_modules/${name}/package.json`]: { name, version: '1.0.0', ...more } })
  const root = tree({
    'package.json': { name: 'app' },
    ...Object.assign({}, ...['empty', 'page', 'so', 'outer', 'plain'].map((name) => manifest(name))),
    'node_modules/empty/addon.node': '',
    'node_modules/page/addon.node': '<html>Access denied</html>',
    'node_modules/so/addon.so': binary(),
    ...addon('node_modules/outer/node_modules/inner', 'inner'),
    // None of these is an addon.
    'node_modules/plain/Dockerfile.node': 'FROM node',
    'node_modules/plain/test/empty.node': '',
    'node_modules/plain/helper.so': { copy: '/bin/sh' },
    ...manifest('utils', { binary: { note: 'for its own tests', napi_versions: [2, 3] } }),
  })
  expect(found(root)).toEqual(['empty 1.0.0 app', 'inner 1.0.0 app outer', 'page 1.0.0 app', 'so 1.0.0 app'])
})

test('a chain goes through isomatrix only if there is no other', () => {
  const root = tree({
    'package.json': { name: 'app', devDependencies: { isomatrix: '1', kit: '1' } },
    'node_modules/isomatrix/package.json': { name: 'isomatrix', dependencies: { fast: '1', ours: '1' } },
    'node_modules/kit/package.json': { name: 'kit', dependencies: { middle: '1' } },
    'node_modules/middle/package.json': { name: 'middle', dependencies: { fast: '1' } },
    ...addon('node_modules/fast', 'fast'),
    ...addon('node_modules/ours', 'ours'),
  })
  expect(found(root)).toEqual(['fast 1.0.0 app kit middle', 'ours 1.0.0 app isomatrix'])
  expect(ownerOf(join(root, 'node_modules/fast/a.node'), root).via).toEqual(['app', 'kit', 'middle'])
})

test('an addon is required if some chain to it has no optional dependency', () => {
  const root = tree({
    'package.json': { name: 'app', optionalDependencies: { both: '1', extra: '1' }, dependencies: { kit: '1' } },
    'node_modules/kit/package.json': {
      name: 'kit',
      dependencies: { both: '1' },
      peerDependencies: { peer: '1' },
      peerDependenciesMeta: { peer: { optional: true } },
    },
    'node_modules/extra/package.json': { name: 'extra', dependencies: { below: '1' } },
    ...Object.assign({}, ...['both', 'below', 'peer', 'undeclared'].map((name) => addon(`node_modules/${name}`, name))),
    ...addon('node_modules/kit/node_modules/inner', 'inner'),
  })
  const required = findAddons(readProjectTree(root)).filter(({ isRequired }) => isRequired)
  expect(required.map(({ name }) => name)).toEqual(['both', 'inner', 'undeclared'])
})

test('an optional dependency is folded only into a package that it is named after', () => {
  const root = tree({
    'package.json': { name: 'app', dependencies: { pack: '1' } },
    'node_modules/pack/package.json': {
      name: 'pack',
      version: '3.0.0',
      optionalDependencies: { 'pack-native': '1', image: '1' },
    },
    ...addon('node_modules/pack-native', 'pack-native'),
    ...addon('node_modules/image', 'image'),
  })
  expect(found(root)).toEqual(['image 1.0.0 app pack', 'pack 3.0.0 app'])
})

test('what cannot be read is named, and the rest is found', () => {
  const root = appWith(
    { fast: undefined },
    {
      'node_modules/loop': link('node_modules/loop'),
      'node_modules/fast/self': link('.'),
      'node_modules/bad/package.json': '{',
    },
  )
  expect(found(root)).toEqual(['fast 1.0.0 app'])
  expect([...readProjectTree(root).gaps].sort()).toEqual([
    expect.stringMatching(/node_modules\/loop is a cycle of links/),
    expect.stringMatching(/^Syntax error in .*bad\/package.json at line 1/),
  ])
})

test.for([
  [{ 'package.json': APP }, /has no packages in node_modules\. Install/],
  [{ 'package.json': '{ "name": ' }, /Syntax error in .*package.json/],
  [{ 'package.json': APP, node_modules: link('node_modules') }, /node_modules is a cycle of links/],
  [{ 'package.json': APP, '.pnp.cjs': '' }, /Cannot read the list of packages.*yarn install/],
])('a project that cannot be read is refused: %#', ([files, message]) => {
  expect(() => readProjectTree(tree(files))).toThrow(message)
})

test('--list runs no code, and writes nothing', async () => {
  const marks = "require('fs').writeFileSync('ran', '')"
  const cwd = appWith({ fast: undefined }, { 'node_modules/fast/index.js': marks, 'isomatrix.config.cjs': marks })
  const { stdout, exitCode } = await scan(cwd, ['--list', '--reporter', 'json'])
  expect([exitCode, JSON.parse(stdout)]).toEqual([0, { scan: [{ target: 'fast', version: '1.0.0', via: ['app'] }] }])
  expect(['ran', '.isomatrix', '.cache'].filter((name) => existsSync(join(cwd, name)))).toEqual([])
})

test('check finds a package at any depth by name, but does not choose among versions', () => {
  const root = tree(hoisted())
  expect(findInProject(BUILD, root).folder).toBe(join(root, 'node_modules', BUILD))
  expect(() => findInProject('fast', root)).toThrow(
    /1\.0\.0: npx isomatrix check \.\/node_modules\/kit\/node_modules\/fast/,
  )
})
