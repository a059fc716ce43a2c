import { globSync } from 'tinyglobby'
import { expect } from 'vitest'
import { project } from '../../support/cli.js'
import { registry } from './registry.js'
import { check, checkJson } from './support.js'

const ONCE = ['--mode', 'serial', '--repeat', '1', '--workers', '1', '--iterations', '1']

/** Two projects share a cache, and get one name@version from two private registries. */
export async function expectOwnRegistries(extraEnv = {}) {
  const fallback = await registry()
  const cache = project()
  const env = { ...fallback.env, ...extraEnv, ISOMATRIX_CACHE: cache, KITE_TOKEN: 'secret' }
  for (const origin of [1, 2]) {
    const files = { 'index.js': `exports.origin = ${origin}` }
    const { host } = await registry({ name: '@acme/kite', files, token: 'secret' })
    const root = project({
      'package.json': '{ "workspaces": ["app"] }',
      '.npmrc': `@acme:registry=http://${host}/\n//${host}/:_authToken=\${KITE_TOKEN}\n`,
      'app/package.json': '{ "name": "app" }',
      'app/w.cjs': "module.exports = (ctx) => ctx.metric('origin', require('@acme/kite').origin)",
    })
    const { cells } = await checkJson(`${root}/app`, ['@acme/kite@2.0.0', 'w.cjs', ...ONCE], env)
    expect(cells['default/serial/w'].metrics.origin.max).toBe(origin)
  }
  expect(fallback.requests).toEqual([])
  expect(globSync('**/.npmrc', { cwd: cache, dot: true })).toEqual([])
}

/** The install script makes a binary only once `binary` is in its environment. */
export async function expectUnbuiltNotCached(binary, extraEnv = {}) {
  const files = {
    'binding.gyp': '{}',
    'install.js': "if (process.env.BINARY) require('fs').copyFileSync(process.env.BINARY, 'addon.node')",
    'index.js': "try { require('./addon.node') } catch {}",
  }
  const env = { ...(await registry({ files })).env, ...extraEnv }
  const cwd = project({ 'package.json': '{}', '.npmrc': 'ignore-scripts=true' })
  const args = ['kite@2.0.0', ...ONCE]
  const refusal = (text) => ({ exitCode: 2, stderr: expect.stringContaining(text) })
  expect(await check(cwd, args, { ...env, BINARY: binary })).toMatchObject(refusal('add --allow-scripts'))
  expect(await check(cwd, [...args, '--allow-scripts'], env)).toMatchObject(refusal('ran, and made none'))
  const { result } = await checkJson(cwd, [...args, '--allow-scripts'], { ...env, BINARY: binary })
  expect(result.check.binaries).toEqual([expect.stringContaining('addon.node')])
}
