// The documented installs work with npm 10, 11 and 12.
import { symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { fetchNode } from '../../scripts/lib/node-versions.mjs'
import { project, ROOT } from '../support/cli.js'

test.each([
  ['10', '20'],
  ['11', '24'],
  ['12', '26'],
])('the documented installs work with npm %s on Node %s', async (npm, major) => {
  const node = await fetchNode(major)
  const tools = project({ 'package.json': '{}' })
  await execa('npm', ['install', '--no-audit', '--no-fund', '--prefix', tools, `npm@${npm}`])
  // check-install.mjs drops folders named node_modules from PATH, so npm's commands are linked into a plain one.
  symlinkSync(join(tools, 'node_modules/.bin'), join(tools, 'bin'))
  const env = {
    PATH: [join(tools, 'bin'), dirname(node), process.env.PATH].join(delimiter),
    CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(ROOT, 'native/target'),
    ISOMATRIX_BACKEND: 'native',
  }
  expect((await execa('npm', ['--version'], { env })).stdout).toMatch(new RegExp(`^${npm}\\.`))
  const { all } = await execa(node, [join(ROOT, 'scripts/check-install.mjs'), 'packed', 'git'], {
    env,
    all: true,
    reject: false,
  })
  expect(all).toBe('ok: packed\nok: git')
})
