// `exec` on published addons, under real runners, among many other addons. The first run downloads them.
import { realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { execJson } from '../support/addon-project.js'
import { project } from '../support/cli.js'

const BYSTANDERS = {
  msgpackr: '1.11.5',
  bufferutil: '4.0.9',
  'utf-8-validate': '6.0.5',
  keccak: '3.0.4',
  secp256k1: '5.0.1',
  '@node-rs/crc32': '1.10.6',
  '@node-rs/xxhash': '1.7.6',
  '@node-rs/argon2': '2.0.2',
  'classic-level': '3.0.0',
}
const FAULTY = { lightningcss: '1.29.1', rollup: '4.28.1', bcrypt: '6.0.0', lmdb: '3.4.0' }
const dependencies = { ...BYSTANDERS, ...FAULTY, vitest: '4.1.12', piscina: '5.1.3' }
const specs = Object.entries(dependencies).map(([name, version]) => ({ name, version }))
const installed = await installInCache(specs, { allowScripts: false })
const VITEST = ['vitest', 'run', '--globals', '--no-cache']

/** The main thread loads the bystanders, so that they stay loaded in the process that fails. */
function app(files) {
  const cwd = realpathSync(
    project({
      'package.json': JSON.stringify({ name: 'app', dependencies }),
      'bystanders.cjs': `for (const name of ${JSON.stringify(Object.keys(BYSTANDERS))}) require(name)`,
      'vitest.config.mjs': "import './bystanders.cjs'\nexport default { test: { pool: 'threads' } }",
      'test/plain.test.js': "test('plain', () => {})",
      ...files,
    }),
  )
  symlinkSync(join(installed, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

/** These faults depend on timing, so the command is repeated until one strikes. */
async function expectNamed(cwd, command, name, code) {
  const { cell } = await execJson(cwd, ['--repeat', '10', '--max-failures', '1', '--timeout', '60s', '--', ...command])
  expect(cell).toMatchObject({ culprit: { package: name, version: FAULTY[name], via: ['app'] }, cause: { code } })
  expect(cell.scene.binaries.length).toBeGreaterThan(8)
  return cell
}

const CSS = "require('lightningcss').transform({ filename: 'a.css', code: Buffer.from('a { color: red }') })"
const HASHES = "const bcrypt = require('bcrypt'); for (let i = 0; i < 40; i++) bcrypt.hash('kite', 8)"

test.for([
  ['lightningcss', 'unloaded-code', CSS],
  ['rollup', 'unloaded-code', "require('rollup/parseAst')"],
  ['bcrypt', 'throw-during-teardown', HASHES],
])('%s under Vitest threads is %s, and forks end it', async ([name, code, body]) => {
  const cwd = app({ 'test/bad.test.js': `test('bad', () => { ${body} })` })
  const cell = await expectNamed(cwd, VITEST, name, code)
  expect(cell.testFile).toBe('test/bad.test.js')
  expect(cell.advice.now).toMatchObject({
    text: expect.stringMatching(/In vitest.config.mjs$/),
    lines: ["test: { pool: 'forks' },"],
  })
  expect((await execJson(cwd, ['--', ...VITEST, '--pool=forks'])).exitCode).toBe(0)
})

test("bcrypt under piscina's destroy()", async () => {
  const cwd = app({
    'hash.cjs': "module.exports = () => require('bcrypt').hash('kite', 10)",
    'main.cjs': `require('./bystanders.cjs')
      const pool = new (require('piscina'))({ filename: require.resolve('./hash.cjs'), concurrentTasksPerWorker: 2 })
      const hashes = Array.from({ length: 40 }, () => pool.run().catch(() => {}))
      Promise.race(hashes).then(() => pool.destroy())`,
  })
  await expectNamed(cwd, ['node', 'main.cjs'], 'bcrypt', 'throw-during-teardown')
})

test("lmdb's hang on terminate", async () => {
  const cwd = app({
    'write.cjs': `const db = require('lmdb').open({ path: 'store', noSync: true })
      const write = () => db.transaction(async () => {
        db.put('k', 42)
        await new Promise((resolve) => setTimeout(resolve, 10))
      }).then(() => require('worker_threads').parentPort.postMessage('wrote')).then(write)
      write()`,
    'main.cjs': `require('./bystanders.cjs')
      const { once } = require('events')
      const workers = [0, 1, 2].map(() => new (require('worker_threads').Worker)('./write.cjs'))
      Promise.all(workers.map((worker) => once(worker, 'message'))).then(() =>
        setTimeout(() => workers.forEach((worker) => worker.terminate()), 5))`,
  })
  await expectNamed(cwd, ['node', 'main.cjs'], 'lmdb', 'teardown-deadlock')
})
