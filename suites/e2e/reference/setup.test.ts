import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { NEEDED_RUST } from '../../../harness/host/rust-advice.js'
import { MINIMUM_RUST } from '../../../scripts/setup/rust-version.mjs'
import { cleanEnv, project, ROOT } from '../../support/cli.js'

/** A clone with its dependencies installed, on a machine that has Node and nothing else. */
function cloneWithoutRust() {
  const root = project()
  for (const name of ['harness', 'scripts', 'native/Cargo.toml', 'package.json', 'tsconfig.json']) {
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

test.each([
  ['1.63.0', '1.63.0', 'Rust 1.63.0 is too old, so only the js layer', 0],
  ['1.100.0', '1.9.0', 'Rust 1.9.0 is too old', 0],
  [`${MINIMUM_RUST}.0`, '1.100.0-nightly', 'Could not build warden', 1],
])('with cargo %s and rustc %s, the build says "%s"', async (cargo, rustc, message, exitCode) => {
  const { root, node } = cloneWithoutRust()
  for (const [name, version] of Object.entries({ cargo, rustc })) {
    const script = `#!/bin/sh\n[ "$1" = --version ] && echo "${name} ${version}"`
    writeFileSync(join(root, 'bin', name), script, { mode: 0o755 })
  }
  const result = await node('scripts/build-native.mjs', 'warden')
  expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) })
  expect(result.stderr.includes(`Rust ${MINIMUM_RUST} or later`)).toBe(exitCode === 0)
})

test("the advice and the docs name Cargo.toml's minimum Rust", () => {
  expect(MINIMUM_RUST).toMatch(/^1\.\d+$/)
  const docs = ['README.md', 'docs/platforms.md', 'docs/layers.md'].map((name) =>
    readFileSync(join(ROOT, name), 'utf8'),
  )
  for (const text of [NEEDED_RUST, ...docs]) expect(text).toContain(` ${MINIMUM_RUST} `)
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
