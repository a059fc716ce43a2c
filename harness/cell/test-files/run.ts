// What the adapters for test files share.
import type { TestFileSpec } from '../protocol.js'

const Module = process.getBuiltinModule('node:module')
const { pathToFileURL } = process.getBuiltinModule('node:url')

/** `file` is what Node evaluates: the user's `source`, or its compiled form. */
export interface TestFile extends TestFileSpec {
  file: string
}

export interface Results {
  passed: number
  skipped: number
  failures: { test: string; error: unknown }[]
}

/** One run of the file, from its first test to its last. A script has no results: it throws. */
export type RunFile = (onTest: () => void) => Promise<Results | undefined>

/** Does what can be done before the workers start together, and gives the rest. It is called once for each run. */
export type Prepare = () => Promise<RunFile>

/** The path up to the end of its last folder of tests. */
const TEST_FOLDER = /^.*[\\/](?:tests?|specs?|__tests__)[\\/]/

let imports = 0
const helpers = new Set<string>()

/**
 * Evaluates a file anew, so that each run gets new state at its top level. So are the CommonJS helpers that it loaded
 * from its folder of tests. The code under test stays loaded, as it does from one call of a workload to the next.
 */
export async function evaluate({ file, source, esm }: TestFile, asMain = false): Promise<unknown> {
  const require = Module.createRequire(file)
  const folder = folderOfTests(source)
  for (const own of [require.resolve(file), ...helpers]) delete require.cache[own]
  const before = new Set(Object.keys(require.cache))
  const { _load } = Module as unknown as { _load(file: string, parent: null, isMain: boolean): unknown }
  const exports = esm
    ? (await import(`${pathToFileURL(file).href}?run=${++imports}`)).default
    : _load(file, null, asMain)
  for (const loaded of Object.keys(require.cache)) {
    const isHelper = folder !== null && loaded.startsWith(folder) && !/\.node$|[\\/]node_modules[\\/]/.test(loaded)
    if (isHelper && !before.has(loaded)) helpers.add(loaded)
  }
  return exports
}

/** Null if the file has none inside its own package. */
function folderOfTests(source: string): string | null {
  const { existsSync } = process.getBuiltinModule('node:fs')
  const { dirname, join } = process.getBuiltinModule('node:path')
  const folder = TEST_FOLDER.exec(source)?.[0]
  if (folder === undefined) return null
  for (let inner = dirname(source); inner.length >= folder.length; inner = dirname(inner))
    if (existsSync(join(inner, 'package.json'))) return null
  return folder
}
