import { existsSync } from 'node:fs'
import { extname, join } from 'node:path'
import type { Config } from '../../model/config.js'
import { messageOf, UsageError } from '../../model/errors.js'
import { defineConfig } from './define.js'
import { shownPath } from './files.js'

const CONFIG_NAMES = ['ts', 'mts', 'js', 'mjs', 'cjs', 'json'].map((extension) => `isomatrix.config.${extension}`)
const IS_MODULE = /^\.[cm]?[jt]s$/i
const IS_JSON = /^\.jsonc?$/i

/** The config file in a folder, if it has one. */
export function findConfigFile(folder: string): string | null {
  const [name, ...others] = CONFIG_NAMES.filter((candidate) => existsSync(join(folder, candidate)))
  if (others.length > 0) {
    throw new UsageError(`Found ${[name, ...others].join(' and ')}. Remove all but one, or choose with --config.`)
  }
  return name === undefined ? null : join(folder, name)
}

/** Is shown what a config file holds, before anything in it is checked. */
export type OnRead = (value: unknown, file: string) => Promise<void>

/** Reads a config file, given by its absolute path, and checks its shape. */
export async function loadConfig(file: string, onRead?: OnRead): Promise<Config> {
  const name = shownPath(file)
  const extension = extname(file)
  if (!IS_JSON.test(extension) && !IS_MODULE.test(extension)) {
    throw new UsageError(`Cannot load ${name} as a config. Its name must end in .ts, .mts, .js, .mjs, .cjs or .json.`)
  }
  const value = IS_JSON.test(extension) ? await readJson(file, name) : await importConfig(file, name)
  await onRead?.(value, file)
  const { validateConfig } = await import('./validate.js')
  return validateConfig(value, name)
}

async function readJson(file: string, name: string): Promise<unknown> {
  const { readSettingsFile } = await import('../../host/json-file.js')
  return readSettingsFile(file, name)
}

async function importConfig(file: string, name: string): Promise<unknown> {
  const { createJiti } = await import('jiti')
  // Run from a global install or by `npx`, this package cannot be found from the config's folder.
  const isInstalled = createJiti(file, { fsCache: false }).esmResolve('isomatrix', { try: true }) !== undefined
  const virtualModules = isInstalled ? undefined : { isomatrix: { defineConfig } }
  const jiti = createJiti(file, { fsCache: false, interopDefault: false, virtualModules })
  let module: unknown
  try {
    module = await printingToStderr(() => unlessStuck(jiti.import(file)))
  } catch (error) {
    throw new UsageError(`Cannot load the config ${name}: ${summarize(error, file)}. Fix the file and run again.`)
  }
  const exported = isEsModule(module) ? module.default : module
  if (exported === undefined) {
    throw new UsageError(`The config ${name} has no default export. Write: export default { workloads: ['…'] }`)
  }
  return exported
}

function isEsModule(module: unknown): module is { default?: unknown } {
  if (typeof module !== 'object' || module === null) return false
  return '__esModule' in module || 'default' in module || Symbol.toStringTag in module
}

/** Stdout belongs to the report, and a line from a config, or from dotenv in it, would spoil a JSON one. */
async function printingToStderr<T>(work: () => Promise<T>): Promise<T> {
  const { write } = process.stdout
  process.stdout.write = process.stderr.write.bind(process.stderr)
  try {
    return await work()
  } finally {
    process.stdout.write = write
  }
}

/** A top-level `await` that nothing can settle would otherwise end the process without a word. */
function unlessStuck<T>(promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onIdle = () => reject(new Error('it awaits a promise that can never settle'))
    process.once('beforeExit', onIdle)
    promise.then(resolve, reject).finally(() => process.off('beforeExit', onIdle))
  })
}

/** An error's first line, with its place in the file if it tells. */
function summarize(error: unknown, file: string): string {
  const [first = ''] = messageOf(error).split('\n')
  const text = `${messageOf(error)}\n${error instanceof Error ? error.stack : ''}`
  const line = text
    .split(file)
    .slice(1)
    .map((after) => /^:(\d+)/.exec(after)?.[1])
    .find(Boolean)
  const cause = first.replace(/^ParseError: /, 'syntax error: ').replace(/[.\s]+$/, '')
  return line === undefined ? cause : `${cause} (line ${line})`
}
