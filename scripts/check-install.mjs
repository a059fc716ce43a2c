// Installs the package as a user would, in empty folders, and runs it there.
// Usage: check-install.mjs [lint] [packed] [portable] [git]   (all four by default)
// For a quick look, ISOMATRIX_BACKEND=native narrows the runs of `packed` and `git`.
// Those two also need the fixtures that `npm run setup` builds.
import assert from 'node:assert/strict'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { execa } from 'execa'

/** @typedef {import('../harness/model/result.js').RunResult} RunResult */

const ROOT = fileURLToPath(new URL('..', import.meta.url))

/** @type {Record<string, () => Promise<void>>} */
const CHECKS = { lint, packed, portable, git }

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CHECKS)
const unknown = wanted.find((name) => !Object.hasOwn(CHECKS, name))
if (unknown !== undefined) {
  console.error(`Unknown check "${unknown}". Checks: ${Object.keys(CHECKS).join(', ')}.`)
  process.exit(2)
}

// `npm run` leaves variables that point npm back at this project, and puts this project's tools on the path.
const USER_PATH = (process.env.PATH ?? '').split(delimiter).filter((folder) => !folder.includes('node_modules'))
const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(ISOMATRIX_|npm_package_|npm_config_local_prefix)/.test(name)),
  ),
  PATH: USER_PATH.join(delimiter),
}

const NARROWING = process.env.ISOMATRIX_BACKEND ? ['--backend', process.env.ISOMATRIX_BACKEND] : []

const scratch = mkdtempSync(join(tmpdir(), 'isomatrix-install-'))
/** @type {Promise<string> | undefined} */
let tarball
try {
  for (const name of wanted) {
    await CHECKS[name]?.()
    console.log(`ok: ${name}`)
  }
} catch (error) {
  console.error(/** @type {Error} */ (error).message)
  process.exitCode = 1
} finally {
  rmSync(scratch, { recursive: true, force: true })
}

async function lint() {
  const file = await pack()
  const tool = execa({ cwd: ROOT, preferLocal: true })
  await tool`publint run --strict ${file}`
  await tool`attw --profile esm-only ${file}`
}

async function packed() {
  const env = withoutRust()
  const folder = await install('packed', await pack(), env)
  assertNativeRan(await runReference(folder, env, NARROWING))
  await assertStressWorks(folder, env)
  const imports = "await import('isomatrix'); await import('isomatrix/reference')"
  await execa(process.execPath, ['--input-type=module', '--eval', imports], { cwd: folder })
  for (const name of ['config', 'result']) {
    JSON.parse(readFileSync(join(folder, `node_modules/isomatrix/dist/schemas/${name}.json`), 'utf8'))
  }
}

async function portable() {
  const env = withoutRust()
  const folder = await install('portable', await pack(), env)
  rmSync(join(folder, 'node_modules/isomatrix/dist/native'), { recursive: true })
  const { cells } = await runReference(folder, env)
  const ran = cells.filter(({ backend, outcome }) => backend === 'js' && outcome === 'passed')
  assert.deepEqual(new Set(ran.map(({ mode }) => mode)), new Set(['serial', 'threads', 'fork', 'spawn', 'random']))
  const rest = cells.filter(({ backend, mode }) => backend === 'native' || mode === 'os-fork')
  assert.notEqual(rest.length, 0)
  for (const { id, outcome, message } of rest) {
    assert.equal(outcome, 'skipped', `${id} should be skipped, but is ${outcome}`)
    assert.match(message ?? '', /Rust/, `${id} does not say how to get what it needs: ${message}`)
  }
}

/** Installs what is committed. This compiles Rust: set CARGO_TARGET_DIR to reuse an earlier build. */
async function git() {
  const { stdout: commit } = await execa('git', ['rev-parse', 'HEAD'], { cwd: ROOT })
  const folder = await install('git', `git+${pathToFileURL(join(ROOT, '.')).href}#${commit}`, USER_ENV)
  assertNativeRan(await runReference(folder, USER_ENV, NARROWING))
  await assertStressWorks(folder, USER_ENV)
}

function pack() {
  tarball ??= execa('npm', ['pack', '--pack-destination', scratch], { cwd: ROOT }).then(() =>
    join(scratch, readdirSync(scratch).find((name) => name.endsWith('.tgz')) ?? ''),
  )
  return tarball
}

/** Puts commands that fail ahead of Rust's, which may share a folder with Node. */
function withoutRust() {
  const folder = join(scratch, 'no-rust')
  mkdirSync(folder, { recursive: true })
  for (const name of ['cargo', 'rustc']) writeFileSync(join(folder, name), '#!/bin/sh\nexit 127\n', { mode: 0o755 })
  return { ...USER_ENV, PATH: [folder, ...USER_PATH].join(delimiter) }
}

/**
 * @param {string} name
 * @param {string} source
 * @param {NodeJS.ProcessEnv} env
 */
async function install(name, source, env) {
  const cwd = join(scratch, `${name} projèct`)
  mkdirSync(cwd)
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }\n')
  const args = ['install', '--no-audit', '--no-fund', '--prefer-offline', ...documentedFlags(source), source]
  await execa('npm', args, { cwd, env, extendEnv: false })
  return cwd
}

/**
 * The flags that the manual gives for installing from this kind of source, so that it is the manual that is checked.
 * @param {string} source
 */
function documentedFlags(source) {
  const command = source.startsWith('git+') ? /`npm install (.+) git\+</ : /`npm install (.+) \.\/isomatrix-/
  const flags = command.exec(readFileSync(join(ROOT, 'docs/platforms.md'), 'utf8'))?.[1]
  assert.ok(flags, `docs/platforms.md has no command that matches ${command}`)
  return flags.split(' ')
}

/**
 * @param {string} cwd
 * @param {NodeJS.ProcessEnv} env
 * @param {string[]} [flags]
 * @returns {Promise<RunResult>}
 */
async function runReference(cwd, env, flags = []) {
  const args = ['--no', '--', 'isomatrix', 'run', '--reference', '--reporter', 'json=result.json', ...flags]
  await execa('npx', args, { cwd, env, extendEnv: false })
  return JSON.parse(readFileSync(join(cwd, 'result.json'), 'utf8'))
}

/**
 * A skipped cell is `ok`, so the exit code alone would not show that the binaries arrived.
 * @param {RunResult} result
 */
function assertNativeRan({ cells }) {
  const required = cells.filter(({ backend }) => backend === 'native' || backend === 'js')
  const skipped = required.filter(({ outcome }) => outcome === 'skipped').map(({ id, message }) => `${id}: ${message}`)
  assert.deepEqual(skipped, [])
  assert.equal(cells.find(({ id }) => id === 'native/fork-after-parallel/loop')?.signal, 'SIGABRT')
}

/**
 * The addon has a use after free that only a forced collection brings out.
 * @param {string} cwd
 * @param {NodeJS.ProcessEnv} env
 */
async function assertStressWorks(cwd, env) {
  /** @param {string} addon @returns {Promise<[number | undefined, (string | undefined)[]]>} */
  const stress = async (addon) => {
    const code = `require(${JSON.stringify(join(ROOT, `fixtures/build/${addon}.node`))}).sum(Buffer.alloc(64))`
    const args = ['--no', '--', 'isomatrix', 'exec', '--stress', '--reporter', 'json=stress.json', '--', 'node', '-e']
    const { exitCode, stderr } = await execa('npx', [...args, code], { cwd, env, extendEnv: false, reject: false })
    assert.ok(exitCode === 0 || exitCode === 1, stderr)
    const { findings } = /** @type {RunResult} */ (JSON.parse(readFileSync(join(cwd, 'stress.json'), 'utf8')))
    return [exitCode, findings.map(({ cause }) => cause?.code)]
  }
  assert.deepEqual(await stress('collected-while-in-use'), [1, ['collected-while-in-use']])
  assert.deepEqual(await stress('collected-while-in-use-fixed'), [0, []])
}
