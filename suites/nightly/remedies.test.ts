// Published addons, rebuilt with the fix that a check prints for them. The first run downloads them.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { CAUSES } from '../../harness/diagnose/causes/index.js'
import { checkCase, workloadOf } from '../e2e/check/real-addons.js'
import { isomatrixJson, project } from '../support/cli.js'

const require = createRequire(import.meta.url)
const options = { timeout: 15 * 60_000 }
const INCLUDES = [require('node-api-headers').include_dir, dirname(require.resolve('node-addon-api'))]

/** `loader` is the file that finds the binary, and `sources` start with the one that uses node-addon-api. */
const BCRYPT = {
  name: 'bcrypt',
  version: '6.0.0',
  loader: 'bcrypt.js',
  sources: ['src/bcrypt_node.cc', 'src/bcrypt.cc', 'src/blowfish.cc'],
}
const KECCAK = {
  name: 'keccak',
  version: '3.0.3',
  loader: 'bindings.js',
  sources: ['src/addon.cc', 'src/libkeccak-64/KeccakSpongeWidth1600.c', 'src/libkeccak-64/KeccakP-1600-opt64.c'],
}

/** The folder of the published package, and the defines in the fix that a check prints for its fault. */
async function adviceFor({ name, version }) {
  const entry = { package: `${name}@${version}`, workload: `${name}.cjs` }
  const { result } = await checkCase(entry, ['--mode', 'serial', '--repeat', '1'])
  const root = join(dirname(result.check.binaries[0]), '../..')
  const { remedy } = CAUSES.find(({ code }) => code === 'throw-during-teardown')
  return { root, defines: remedy.match(/\b[A-Z]+_[A-Z_]+(=\d+)?/g) }
}

/** It is built with this project's node-addon-api, which stands for an update. */
async function sweepRebuilt({ name, loader, sources }, { root, defines }, editsSource) {
  const cwd = project({ 'calls.cjs': readFileSync(workloadOf({ workload: `${name}.cjs` }), 'utf8') })
  cpSync(dirname(root), join(cwd, 'node_modules'), { recursive: true })
  const folder = join(cwd, 'node_modules', name)
  const edit = (file, ...change) =>
    writeFileSync(join(folder, file), readFileSync(join(folder, file), 'utf8').replace(...change))
  edit(loader, /require\('node-gyp-build'\)\((path\.resolve\(__dirname\)|__dirname)\)/, "require('./rebuilt.node')")
  const version = defines.find((define) => define.startsWith('NAPI_VERSION=')).replace('=', ' ')
  if (editsSource) edit(sources[0], /(?<=#define )NAPI_VERSION \d+/, version)
  const flags = [
    ...['-O1', '-w', '-shared', '-fPIC', '-DNAPI_CPP_EXCEPTIONS', `-DNODE_GYP_MODULE_NAME=${name}`],
    ...defines.map((define) => `-D${define}`),
    ...[...INCLUDES, ...sources.map((file) => dirname(file))].map((path) => `-I${path}`),
  ]
  await execa('gcc', [...flags, ...sources, '-lstdc++', '-o', 'rebuilt.node'], { cwd: folder })
  const { result } = await isomatrixJson(['run', 'calls.cjs', '--mode', 'stop-sweep', '--iterations', '2'], { cwd })
  expect(result.cells[0].workers.flatMap(({ binaries }) => binaries).join()).not.toContain('prebuilds')
  return result.cells[0]
}

test.for([BCRYPT, KECCAK])('$name with the whole fix is clean at every site', options, async (addon) => {
  const { outcome, sweep } = await sweepRebuilt(addon, await adviceFor(addon), true)
  expect([outcome, sweep.faults]).toEqual(['passed', []])
  expect(sweep.sites.inCalls).toBeGreaterThan(10)
  expect(sweep.sites).toMatchObject({ stopped: sweep.sites.found, fatal: 0 })
})

test('with the defines alone, bcrypt still has faults while loading', options, async () => {
  const { sweep } = await sweepRebuilt(BCRYPT, await adviceFor(BCRYPT), false)
  expect(new Set(sweep.faults.map(({ condition }) => condition))).toEqual(new Set(['stopped-while-loading']))
})
