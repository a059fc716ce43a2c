// Builds each source in fixtures/addons/ into fixtures/build/<name>.node. Give names to build only those.
// C++ may include node-addon-api's <napi.h>. Rust may use napi-rs, if native/crates/fixtures lists it.
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, extname, join, parse } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { napiRsBuild } from './setup/rust.mjs'
import { hashOf, hasStamp, writeStamp } from './setup/stamps.mjs'

const OPENS_ITSELF = ['-include', fileURLToPath(new URL('../fixtures/portable/stay-loaded.h', import.meta.url))]
/** Apple's linker has no flag that keeps a library from being unloaded. */
const STAY_LOADED = process.platform === 'darwin' ? OPENS_ITSELF : ['-Wl,-z,nodelete']

/**
 * Source name to its outputs, each with extra compiler flags. A source that is not listed is built as it is, and once
 * more as its fixed twin if it mentions the macro FIXED.
 * @type {Record<string, Record<string, string[]>>}
 */
const VARIANTS = {
  'unloaded-code': {
    'unloaded-code': [],
    'unloaded-code-fixed': STAY_LOADED,
    'unloaded-code-opens-itself': OPENS_ITSELF,
    'unloaded-code-old': ['-DOLD_REGISTRATION'],
    'unloaded-code-old-kept': ['-DOLD_REGISTRATION', ...STAY_LOADED],
  },
  'data-race': { ...twins('data-race'), ...twins('data-race-tsan', '-fsanitize=thread') },
  // Node would unload these with their only worker, which would reset their statics.
  'lock-left-held': twins('lock-left-held', ...STAY_LOADED),
  'unchecked-status': twins('unchecked-status', ...STAY_LOADED),
  ordinary: twins('ordinary', ...STAY_LOADED),
  'stale-function': { 'stale-function': STAY_LOADED },
  'two-crashes': { 'two-crashes': [], 'two-crashes-rebuilt': ['-DREBUILT'] },
  'memcpy-race': { 'memcpy-race-tsan': ['-fsanitize=thread'] },
  'freed-shared-state': { ...twins('freed-shared-state'), ...twins('freed-shared-state-asan', '-fsanitize=address') },
  'heap-overflow': { 'heap-overflow': [], ...twins('heap-overflow-asan', '-fsanitize=address') },
}

const sources = fileURLToPath(new URL('../fixtures/addons', import.meta.url))
const outputs = fileURLToPath(new URL('../fixtures/build', import.meta.url))
const require = createRequire(import.meta.url)
const headers = require('node-api-headers').include_dir
const addonApi = dirname(require.resolve('node-addon-api/package.json'))

// Node-API's symbols come from the Node binary at load time, which the macOS linker must be told.
const UNRESOLVED = process.platform === 'darwin' ? ['-Wl,-undefined,dynamic_lookup'] : []
const RUST_UNRESOLVED = UNRESOLVED.map((flag) => `-Clink-arg=${flag}`)
const C_FLAGS = ['-shared', '-fPIC', '-g', '-O1', '-fno-omit-frame-pointer', '-pthread', '-Wall', `-I${headers}`]
const RUST_FLAGS = ['--crate-type=cdylib', '--crate-name=fixture', '--edition=2021', '-g']

/** @type {Record<string, string[]>} */
const COMPILERS = {
  '.c': [process.env.CC ?? 'cc', ...C_FLAGS, ...UNRESOLVED],
  '.cc': [process.env.CXX ?? 'c++', '-std=c++17', ...C_FLAGS, `-I${addonApi}`, ...UNRESOLVED],
  '.rs': ['rustc', ...RUST_FLAGS, ...RUST_UNRESOLVED],
}

const files = existsSync(sources) ? readdirSync(sources) : []
const includes = files.filter((file) => extname(file) === '.h')
const wanted = process.argv.slice(2)

mkdirSync(outputs, { recursive: true })
for (const file of files) {
  const { name, ext } = parse(file)
  if (COMPILERS[ext] === undefined || (wanted.length > 0 && !wanted.includes(name))) continue
  const hasTwin = /\bFIXED\b/.test(readFileSync(join(sources, file), 'utf8'))
  for (const [output, flags] of Object.entries(VARIANTS[name] ?? (hasTwin ? twins(name) : { [name]: [] }))) {
    await build(file, output, flags)
  }
}

/**
 * The command that builds a source, and the file that it makes.
 * @param {string} source
 * @param {string[]} flags
 * @param {string} output A compiler writes here. Cargo has a place of its own.
 * @returns {{ words: string[], built: string, tools: string[] }} `tools` is what else the result depends on.
 */
function commandFor(source, flags, output) {
  const { name, ext } = parse(source)
  const own = ext === '.rs' ? flags.map((flag) => flag.replace(/^-D/, '--cfg=')) : flags
  if (/\bnapi_derive\b/.test(readFileSync(source, 'utf8'))) return napiRsBuild(name, [...RUST_UNRESOLVED, ...own])
  const compiler = COMPILERS[ext] ?? []
  return { words: [...compiler, source, '-o', output, ...own], built: output, tools: compiler }
}

/**
 * @param {string} file
 * @param {string} name
 * @param {string[]} flags
 */
async function build(file, name, flags) {
  const source = join(sources, file)
  const output = join(outputs, `${name}.node`)
  // Renamed into place, because writing over a binary would crash a test that has it loaded.
  const partial = `${output}.${process.pid}.partial`
  const { words, built, tools } = commandFor(source, flags, partial)
  const inputs = hashOf([file, ...includes].map((input) => `fixtures/addons/${input}`))
  const stamp = [inputs, ...tools, ...flags].join(' ')
  if (existsSync(output) && hasStamp(outputs, name, stamp)) return
  const [command = '', ...args] = words
  const result = await execa(command, args, { stdio: 'inherit', reject: false })
  if (result.failed) {
    const hint = result.code === 'ENOENT' ? ` Install ${command}, or put it on PATH.` : ''
    console.error(`Could not build ${output} from ${source}.${hint}`)
    process.exitCode = 1
    return
  }
  if (built !== partial) copyFileSync(built, partial)
  renameSync(partial, output)
  writeStamp(outputs, name, stamp)
}

/**
 * A faulty addon and its fixed twin.
 * @param {string} name
 * @param {string[]} flags
 */
function twins(name, ...flags) {
  return { [name]: flags, [`${name}-fixed`]: [...flags, '-DFIXED'] }
}
