import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'
import { FAULTS_ADDON } from '../../../support/containment.js'

const ONE = ['--workers', '1', '--iterations', '1']

async function run(files, patterns, modes) {
  const cwd = project(Object.fromEntries(Object.entries(files).map(([name, text]) => [`my prøject/${name}`, text])))
  const { result } = await isomatrixJson(['run', ...patterns, '--mode', modes, ...ONE], {
    cwd: join(cwd, 'my prøject'),
  })
  return {
    folder: join(realpathSync(cwd), 'my prøject'),
    cells: Object.fromEntries(result.cells.map((cell) => [`${cell.mode}/${cell.workload}`, cell])),
  }
}

test('every module format loads', async () => {
  const { cells } = await run(
    {
      'w/a.mjs': 'export default () => 1',
      'w/b.cjs': 'module.exports = async () => 1',
      'w/c.js': 'exports.default = () => 1',
      'w/d.ts': 'enum One { Value = 1 }; export default (): number => One.Value',
      'w/e.cts': 'export = (): number => 1',
      'w/f.mts': 'const one: number = await Promise.resolve(1); export default () => one',
      'w/esm/package.json': '{ "type": "module" }',
      'w/esm/g.js': 'const one = await Promise.resolve(1); export default () => one',
    },
    ['w/*.*s', 'w/esm/g.js'],
    'threads',
  )
  expect(Object.values(cells)).toMatchObject(Array(7).fill({ outcome: 'passed', compared: true }))
})

test('TypeScript keeps its own location, imports and lines, and no transpiler enters the cell', async () => {
  const { cells, folder } = await run(
    {
      'node_modules/dual/package.json': JSON.stringify({ exports: { import: './a.mjs', require: './b.cjs' } }),
      'node_modules/dual/a.mjs': 'export const how = "import"',
      'node_modules/dual/b.cjs': 'exports.how = "require"',
      'lib/plain.mjs': 'export const plain = import.meta.filename',
      'lib/helper.ts':
        'type Unused = 1\n\nexport const url: string = import.meta.filename\nexport function fail(): never {\n  throw new Error("here")\n}',
      'w.ts': `import { createRequire } from 'node:module'
        import { how } from 'dual'
        import { fail, url } from './lib/helper.js'
        import { plain } from './lib/plain.mjs'
        const require = createRequire(import.meta.url)
        export default () => {
          console.log(JSON.stringify([decodeURI(import.meta.url), url, plain, how, require('dual').how, Object.keys(require.cache).some((file) => /esbuild|jiti/.test(file))]))
          fail()
        }`,
    },
    ['w.ts'],
    'fork',
  )
  expect(JSON.parse(cells['fork/w'].stdout)).toEqual([
    `file://${folder}/w.ts`,
    `${folder}/lib/helper.ts`,
    `${folder}/lib/plain.mjs`,
    'import',
    'require',
    false,
  ])
  expect(decodeURI(cells['fork/w'].faults[0].detail)).toContain(`${folder}/lib/helper.ts:5:9`)
})

test('TypeScript imports run in the order written, and keep their bindings live', async () => {
  const { cells } = await run(
    {
      'node_modules/addon/index.js': 'module.exports = { backend: process.env.CHOSEN }',
      'counter.mjs': 'export let count = 0\nexport default () => count++',
      'choose.ts': 'process.env.CHOSEN = "js" as string',
      'w.ts': `import './choose.js'
        import addon from 'addon'
        import bump, { count } from './counter.mjs'
        import * as all from './counter.mjs'
        export default () => { bump(); console.log(addon.backend, String(count), String(all.count)) }`,
    },
    ['w.ts', '--no-compare'],
    'serial',
  )
  expect(cells['serial/w']).toMatchObject({ outcome: 'passed', stdout: 'js 1 1\n' })
})

test('a hung TypeScript workload has its own lines in the JavaScript stack', async () => {
  const source =
    'type Unused = 1\n\nexport default function stuck(): void {\n  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)\n}'
  const { cells, folder } = await run({ 'w.ts': source }, ['w.ts', '--no-compare'], 'serial')
  expect(cells['serial/w'].stacks[0].jsFrames[0]).toContain(`${folder}/w.ts:4:`)
})

test('a workload that cannot load says why', async () => {
  const files = { 'a.ts': 'export default (\n  =>', 'b.mjs': 'export const other = 1', 'c.mjs': 'import "missing"' }
  const { cells } = await run(files, Object.keys(files), 'threads')
  expect(Object.values(cells).map(({ outcome, phase, message }) => [outcome, phase, message])).toEqual(
    [/a\.ts:2/, /exports no function/, /'missing'/].map((pattern) => [
      'failed',
      'load',
      expect.stringMatching(pattern),
    ]),
  )
})

test('reevaluate runs a wrapper again over one binary, or says why it cannot', async () => {
  const { cells } = await run(
    {
      'node_modules/once/index.js': `const addon = require(${FAULTS_ADDON}); if (addon.wrapped) throw new Error('wrapped twice'); addon.wrapped = true`,
      'node_modules/esm/package.json': '{ "type": "module", "main": "index.js" }',
      'node_modules/esm/index.js': `import { createRequire } from 'node:module'; createRequire(import.meta.url)(${FAULTS_ADDON})`,
      'a.cjs': `require('once'); module.exports = () => 1`,
      'b.mjs': `import 'once'; export default () => 1`,
      'c.mjs': `import 'esm'; export default () => 1`,
      'd.mjs': 'await 1; export default () => 1',
    },
    ['*.?js'],
    'reevaluate',
  )
  expect(Object.values(cells).map(({ outcome, message }) => [outcome, message])).toEqual([
    ['failed', expect.stringMatching(/wrapped twice/)],
    ['failed', expect.stringMatching(/wrapped twice/)],
    ['skipped', expect.stringMatching(/ES module/)],
    ['skipped', expect.stringMatching(/await/)],
  ])
})

test('TypeScript follows its tsconfig.json, re-exports types, and resolves from each file', async () => {
  const { cells, folder } = await run(
    {
      'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true } }',
      'lib/types.ts': 'export interface Shape {}\nexport const url = import.meta.resolve("./unbuilt.wasm")',
      'lib/index.ts': 'export { Shape, url } from "./types"',
      'w.ts': `import { Shape, url } from './lib'
        const log = (_: Shape, key: string) => console.log(JSON.stringify([key, decodeURI(url), process.env.NODE_ENV]))
        class Decorated { @log method() {} }
        export default () => 1`,
    },
    ['w.ts', '--no-compare'],
    'serial',
  )
  expect(cells['serial/w'].outcome).toBe('passed')
  expect(JSON.parse(cells['serial/w'].stdout)).toEqual([
    'method',
    `file://${folder}/lib/unbuilt.wasm`,
    process.env.NODE_ENV,
  ])
})
