import { appendFileSync, cpSync, existsSync, mkdirSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, project, ROOT } from '../support/cli.js'

/** A clone with its dependencies installed, on a machine that has Node and nothing else. */
function cloneWithoutRust() {
  const root = project()
  for (const name of ['harness', 'scripts', 'package.json', 'tsconfig.json']) {
    cpSync(join(ROOT, name), join(root, name), { recursive: true })
  }
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'))
  mkdirSync(join(root, 'bin'))
  symlinkSync(process.execPath, join(root, 'bin/node'))
  const options = { cwd: root, env: cleanEnv({ PATH: join(root, 'bin') }), extendEnv: false, reject: false }
  return { root, node: (...args) => execa(process.execPath, args, options) }
}

test('without Rust, set-up says so and builds a package that runs on js; later it builds only what changed', async () => {
  const { root, node } = cloneWithoutRust()
  const setUp = () => node('scripts/setup.mjs', '--no-fixtures')
  const builtAt = () => statSync(join(root, 'dist/reference.js')).mtimeMs

  expect(await setUp()).toMatchObject({ exitCode: 0, stdout: '', stderr: expect.stringContaining('only the js layer') })
  expect(existsSync(join(root, 'dist/native'))).toBe(false)
  const run = await node('dist/cli.js', 'run', '--reference', '--workload=loop', '--mode=threads', '--reporter=json')
  const ran = JSON.parse(run.stdout).cells.filter((cell) => cell.outcome !== 'skipped')
  expect(ran).toMatchObject([{ backend: 'js', outcome: 'passed' }])

  const first = builtAt()
  await setUp()
  expect(builtAt()).toBe(first)

  appendFileSync(join(root, 'harness/reference/index.ts'), 'export const added = 1\n')
  await setUp()
  expect(builtAt()).not.toBe(first)
})

test('a source that does not compile fails set-up, every time', async () => {
  const { root, node } = cloneWithoutRust()
  appendFileSync(join(root, 'harness/reference/index.ts'), 'export {')
  for (const _ of [1, 2]) {
    expect(await node('scripts/setup.mjs')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('Set-up failed'),
    })
  }
})
