import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { execa } from 'execa'
import { createGenerator } from 'ts-json-schema-generator'
import { beforeAll, expect, test } from 'vitest'
import { fixture, ROOT } from '../support/cli.js'
import { installedProject } from '../support/installed.js'
import { breakingChanges } from './schema-changes.js'
import { CONFIG, OUTPUT, readJson } from './support.js'

const releasedType = (name) => ({ ...OUTPUT, $ref: `#/definitions/${name}` })

// The ordinary build leaves out the declarations and the schemas.
beforeAll(() => execa(process.execPath, [join(ROOT, 'scripts/build-package.mjs')]))

test('a program that uses every released export still compiles', async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    target: 'es2023',
    module: 'nodenext',
    types: ['node'],
    typeRoots: [join(ROOT, 'node_modules/@types')],
  }
  const cwd = installedProject({
    'program.mts': readFileSync(fixture('released/program.ts')),
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['program.mts'] }),
  })
  const { all, exitCode } = await execa('tsc', { cwd, preferLocal: true, localDir: ROOT, all: true, reject: false })
  expect([all, exitCode]).toEqual(['', 0])
})

test('the exported types keep every field', () => {
  const path = join(ROOT, readJson(join(ROOT, 'package.json')).exports['.'].types)
  const generator = createGenerator({ path, skipTypeCheck: true })
  expect(breakingChanges('input', CONFIG, generator.createSchema('Config'))).toEqual([])
  for (const name of ['Cell', 'CellResult', 'Expectation', 'ModeName', 'Outcome', 'RunEvent', 'RunResult']) {
    expect(breakingChanges('output', releasedType(name), generator.createSchema(name)), name).toEqual([])
  }
})

test('the published schemas keep every field', () => {
  const require = createRequire(join(installedProject(), 'program.cjs'))
  expect(breakingChanges('input', CONFIG, require('isomatrix/schemas/config.json'))).toEqual([])
  expect(breakingChanges('output', releasedType('RunResult'), require('isomatrix/schemas/result.json'))).toEqual([])
  // Configs name this path in `$schema`.
  expect(require.resolve('isomatrix/schemas/config.json')).toMatch(/\/dist\/schemas\/config\.json$/)
})

const object = (properties, required = ['a']) => ({ type: 'object', properties, required })
const letters = (...values) => ({ type: 'string', enum: values })

test.for([
  ['output', 'a new field', object({ a: letters('x', 'y'), b: { type: 'number' } }, ['a', 'b']), []],
  ['output', 'a new value', object({ a: letters('x', 'y', 'z') }), []],
  ['output', 'a renamed field', object({ b: letters('x', 'y') }, ['b']), ['.a is gone']],
  ['output', 'a lost value', object({ a: letters('x') }), ['.a no longer allows "y"']],
  ['output', 'a new null', object({ a: { anyOf: [letters('x', 'y'), { type: 'null' }] } }), ['.a may now be null']],
  ['output', 'an optional field', object({ a: letters('x', 'y') }, []), ['.a is now optional']],
  ['input', 'a new type', object({ a: { anyOf: [letters('x', 'y'), { type: 'number' }] } }), []],
  ['input', 'a new required key', object({ a: letters('x', 'y'), b: {} }, ['a', 'b']), ['.b is now required']],
])('in an %s schema, the comparison judges %s', ([kind, , changed, expected]) => {
  expect(breakingChanges(kind, object({ a: letters('x', 'y') }), changed)).toEqual(expected)
})
