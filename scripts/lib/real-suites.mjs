// Real, healthy projects that use addons and publish their tests, each under its own runner. They are installed into the cache.
import { cpSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { cached } from './cache.mjs'

/**
 * @typedef {object} RealSuite
 * @property {string} name
 * @property {string} version
 * @property {string} runner
 * @property {string} addon The package whose addon its tests call.
 * @property {Record<string, string>} needs What its tests import, beyond its dependencies.
 * @property {string[]} args Node's.
 */

/** @type {RealSuite[]} */
export const REAL_SUITES = [
  {
    ...{ name: 'bcrypt', version: '6.0.0', runner: 'Jest', addon: 'bcrypt' },
    needs: { jest: '29.7.0' },
    args: ['../node_modules/jest/bin/jest.js'],
  },
  {
    ...{ name: '@fastify/secure-session', version: '8.4.0', runner: 'node:test', addon: 'sodium-native' },
    needs: { '@sinonjs/fake-timers': '15.0.0', cookie: '2.0.0', fastify: '5.6.1' },
    args: ['--test'],
  },
  {
    ...{ name: 'secure-password', version: '4.0.0', runner: 'tape', addon: 'sodium-native' },
    needs: { tape: '4.17.0' },
    args: ['test.js'],
  },
]

/**
 * Gives the folder in which to run it, which is outside node_modules, since runners look for no tests there.
 * @param {RealSuite} suite
 * @param {Record<string, string>} env For npm.
 */
export function installSuite({ name, version, needs }, env = {}) {
  const installed = cached(`real-suites/${name}-${version}`, (folder) => {
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies: { [name]: version, ...needs } }))
    execaSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder, env })
    cpSync(join(folder, 'node_modules', name), join(folder, 'project'), { recursive: true })
  })
  return join(installed, 'project')
}
