// `exec` on published packages whose binaries do not load, each beside a copy that does. The first run downloads them.
import { appendFileSync, cpSync, readdirSync, realpathSync, renameSync, rmSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { execJson } from '../support/addon-project.js'
import { project } from '../support/cli.js'

const HERE = `linux-${process.arch}`

/** A project with its own copy of these packages, whose `main.cjs` is `script`. */
async function app(dependencies, script, cwd = null) {
  const specs = Object.entries(dependencies).map(([name, version]) => ({ name, version }))
  const installed = await installInCache(specs, { allowScripts: false })
  const folder =
    cwd ?? realpathSync(project({ 'package.json': JSON.stringify({ name: 'app', dependencies }), 'main.cjs': script }))
  cpSync(join(installed, 'node_modules'), join(folder, 'node_modules'), { recursive: true })
  return folder
}

async function explained(cwd) {
  const { cell } = await execJson(cwd, ['--', 'node', 'main.cjs'])
  return cell.outcome === 'passed' ? ['passed', ...cell.notices] : [cell.cause?.code, cell.culprit?.package]
}

const remove = (path) => (modules) => rmSync(join(modules, path), { recursive: true })

/** Leaves only the build for Node 8, where this Node looks for its own. */
function keepNode8(modules) {
  const bin = join(modules, 'deasync/bin')
  const own = `${HERE}-node-${Number.parseInt(process.versions.node, 10)}`
  for (const name of readdirSync(bin).filter((one) => one !== `${HERE}-node-8`))
    rmSync(join(bin, name), { recursive: true })
  renameSync(join(bin, `${HERE}-node-8`), join(bin, own))
}

test.for([
  ['missing-binary', 'rollup', '4.71.1', remove(`@rollup/rollup-${HERE}-gnu`)],
  ['missing-binary', 'bcrypt', '6.0.0', remove(`bcrypt/prebuilds/${HERE}`)],
  ['missing-library', 'sharp', '0.33.5', remove(`@img/sharp-libvips-${HERE}`)],
  [
    'damaged-binary',
    '@node-rs/crc32',
    '1.10.6',
    (modules) => truncateSync(join(modules, `@node-rs/crc32-${HERE}-gnu/crc32.${HERE}-gnu.node`), 50_000),
  ],
])('%s: %s %s, once its install is spoilt', async ([cause, name, version, spoil]) => {
  const cwd = await app({ [name]: version }, `require('${name}')`)
  expect(await explained(cwd)).toEqual(['passed'])
  spoil(join(cwd, 'node_modules'))
  expect(await explained(cwd)).toEqual([cause, name])
})

test('wrong-abi: deasync with its build for another Node', async () => {
  const cwd = await app({ deasync: '0.1.31' }, "require('deasync')")
  keepNode8(join(cwd, 'node_modules'))
  expect(await explained(cwd)).toEqual(['wrong-abi', 'deasync'])
})

test('needs-newer-node: better-sqlite3 13, on a Node without Node-API 10', async () => {
  const cwd = await app({ 'better-sqlite3': '13.0.3' }, "new (require('better-sqlite3'))(':memory:')")
  expect(await explained(cwd)).toEqual(process.versions.napi < 10 ? ['needs-newer-node', 'better-sqlite3'] : ['passed'])
})

test('wrong-libc: zvec, on a glibc before 2.38', async () => {
  const minor = Number(process.report.getReport().header.glibcVersionRuntime.split('.')[1])
  const cwd = await app({ '@zvec/zvec': '0.2.0' }, "require('@zvec/zvec')")
  expect(await explained(cwd)).toEqual(minor < 38 ? ['wrong-libc', '@zvec/zvec'] : ['passed'])
})

test('library-clash: two versions of onnxruntime-node', async () => {
  const cwd = await app({ 'onnxruntime-node': '1.20.1' }, "require('onnxruntime-node')")
  expect(await explained(cwd)).toEqual(['passed'])
  await app({ 'onnxruntime-node': '1.19.2' }, '', join(cwd, 'node_modules/older'))
  appendFileSync(join(cwd, 'main.cjs'), "; require('older/node_modules/onnxruntime-node')")
  const { cell } = await execJson(cwd, ['--', 'node', 'main.cjs'])
  expect(cell.cause.code).toBe('library-clash')
  expect(cell.blame.suspects.map(({ version }) => version)).toEqual(['1.19.2', '1.20.1'])
})
