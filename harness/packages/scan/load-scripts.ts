// The workloads that a scan writes to load binaries and packages.
import { join } from 'node:path'
import { isEsModule } from '../check/load-workload.js'
import { cacheFolderWith } from '../registry/cache.js'

const quoted = JSON.stringify

/** Code that loads a binary, whatever its extension. */
export const loadingBinary = (file: string): string =>
  file.endsWith('.node') ? `require(${quoted(file)})` : `process.dlopen({ exports: {} }, ${quoted(file)})`

export const loadingModule = (file: string): string =>
  isEsModule(file) ? `await import(pathToFileURL(${quoted(file)}))` : `require(${quoted(file)})`

export const workloadLoading = (binary: string): Promise<string> => workloadOf([loadingBinary(binary)])

/** What a package asks for, when it looks for its binary. */
const SEARCH = /\.node$|[\\/]build[\\/](Release|Debug)|node-gyp-build|require-addon/

/**
 * Loads a package that has no binary. One that looks for its binary and goes on without it has a fallback. With
 * `mustLook`, it throws for one that does not look, since that one will need its binary at a call.
 */
export function workloadWithoutBinary(name: string, entry: string | null, mustLook: boolean): Promise<string> {
  return workloadOf([
    `let isExcused = ${!mustLook}`,
    'const resolve = Module._resolveFilename',
    'Module._resolveFilename = (request, ...rest) => {',
    `  isExcused ||= ${SEARCH}.test(request)`,
    '  return resolve.call(Module, request, ...rest)',
    '}',
    ...(entry === null ? [] : [loadingModule(entry)]),
    `if (!isExcused) throw new Error(${quoted(`${name} has no binary`)})`,
  ])
}

/** Writes a workload that runs these lines as it loads, and gives its path. */
export async function workloadOf(lines: string[]): Promise<string> {
  const source = [
    "import Module, { createRequire } from 'node:module'",
    "import { pathToFileURL } from 'node:url'",
    'const require = createRequire(import.meta.url)',
    ...lines,
    'export default () => {}\n',
  ]
  return join(await cacheFolderWith({ 'loads.mjs': source.join('\n') }), 'loads.mjs')
}
