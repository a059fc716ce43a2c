import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { execa } from 'execa'
import { beforeAll, expect, test } from 'vitest'
import { fixture, ROOT } from '../support/cli.js'
import { installedProject } from '../support/installed.js'
import { RESULT } from './fields.js'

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

test('the schemas of a config and of a result are published', () => {
  const require = createRequire(join(installedProject(), 'program.cjs'))
  const schema = require('isomatrix/schemas/result.json')
  expect(Object.keys((schema.definitions.RunResult ?? schema).properties)).toEqual(
    expect.arrayContaining(Object.keys(RESULT)),
  )
  // Configs name this path in `$schema`.
  expect(require.resolve('isomatrix/schemas/config.json')).toMatch(/\/dist\/schemas\/config\.json$/)
})
