// Brings a clone up to date: dependencies, native code, TypeScript, and test fixtures unless given --no-fixtures.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, run } from './setup/commands.mjs'
import { MINIMUM_RUST, whyNoRust } from './setup/rust-version.mjs'
import { hashOf, hasStamp, ROOT, writeStamp } from './setup/stamps.mjs'

// On Windows npm is a .cmd file, which only cmd.exe can start.
const NPM = process.platform === 'win32' ? ['cmd.exe', '/d', '/c', 'npm'] : ['npm']

try {
  const unknown = process.argv.slice(2).find((flag) => flag !== '--no-fixtures')
  if (unknown !== undefined) throw new Error(`unknown option "${unknown}". The only option is --no-fixtures.`)
  installDependencies()
  run([process.execPath, 'scripts/build-native.mjs'])
  buildTypeScript()
  if (!process.argv.includes('--no-fixtures')) buildFixtures()
} catch (error) {
  console.error(`Set-up failed: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 1
}

function installDependencies() {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  const names = Object.keys({ ...dependencies, ...devDependencies })
  if (names.every((name) => existsSync(join(ROOT, 'node_modules', name, 'package.json')))) return
  console.error('Installing dependencies…')
  // With scripts, npm would run `prepare`, which is this file.
  run([...NPM, 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--no-dry-run'])
}

function buildTypeScript() {
  const dist = join(ROOT, 'dist')
  const hash = hashOf([
    'harness',
    'scripts/build.mjs',
    'scripts/lib',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
  ])
  if (existsSync(join(dist, 'cli.js')) && hasStamp(dist, 'typescript', hash)) return
  run([process.execPath, 'scripts/build.mjs'])
  writeStamp(dist, 'typescript', hash)
}

function buildFixtures() {
  if (process.platform === 'win32')
    return console.error('The fixture addons need POSIX, so they are not built on Windows.')
  const missing = [process.env.CXX ?? 'c++'].filter((compiler) => ask([compiler, '--version']) === null)
  if (whyNoRust() !== null) missing.push(`Rust ${MINIMUM_RUST} or later`)
  try {
    run([process.execPath, 'scripts/build-fixtures.mjs'])
  } catch (error) {
    if (missing.length === 0) throw error
    console.error(`Going on without some fixture addons. Their tests fail until you install ${missing.join(' and ')}.`)
  }
}
