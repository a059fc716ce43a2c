// The test suites of real, healthy projects that use addons, each under its own runner. They are downloaded into the cache.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaSync } from 'execa'
import { cached } from './cache.mjs'

/**
 * @typedef {object} RealSuite
 * @property {string} name
 * @property {string} version
 * @property {string} runner
 * @property {string} addon The package whose addon its tests call.
 * @property {Record<string, string>} dependencies If the project is among them, its published files are laid over its source.
 * @property {[repository: string, commit: string]} [source] Left out if the published package has the tests.
 * @property {string[]} args Node's.
 */

/** @type {RealSuite[]} */
export const REAL_SUITES = [
  {
    ...{ name: 'bcrypt', version: '6.0.0', runner: 'Jest', addon: 'bcrypt' },
    dependencies: { bcrypt: '6.0.0', jest: '29.7.0' },
    args: ['../node_modules/jest/bin/jest.js'],
  },
  {
    ...{ name: 'argon2', version: '0.44.0', runner: 'node:test', addon: 'argon2' },
    dependencies: { argon2: '0.44.0' },
    source: ['ranisalt/node-argon2', 'cd4eae514b41b1098f2e2d8a32a4b4a1fe0848a9'],
    args: ['--test', 'test.cjs'],
  },
  {
    ...{ name: 'oxc-walker', version: '0.6.0', runner: 'Vitest with coverage', addon: 'oxc-parser' },
    dependencies: {
      '@vitest/coverage-v8': '4.0.10',
      'magic-regexp': '0.10.0',
      'oxc-parser': '0.98.0',
      vitest: '4.0.10',
    },
    source: ['oxc-project/oxc-walker', '1c8b7ba370ec99abacc35e5c59372a98600e2e73'],
    args: ['../node_modules/vitest/vitest.mjs', 'run', '--coverage'],
  },
]

/**
 * Gives the folder in which to run it.
 * @param {RealSuite} suite
 */
export function installSuite({ name, version, dependencies, source }) {
  const installed = cached(`real-suites/${name}-${version}`, (folder) => {
    const project = join(folder, 'project')
    mkdirSync(project)
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies }))
    execaSync('npm', ['install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: folder })
    if (source) {
      const inProject = execaSync({ cwd: project })
      inProject`git init`
      inProject`git fetch --depth=1 https://github.com/${source[0]} ${source[1]}`
      inProject`git checkout FETCH_HEAD`
    }
    if (name in dependencies) cpSync(join(folder, 'node_modules', name), project, { recursive: true })
  })
  return join(installed, 'project')
}
