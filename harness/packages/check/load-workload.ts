import { dirname, extname, join, parse } from 'node:path'
import { pathToFileURL } from 'node:url'
import { folderHolding } from '../../installed/folders.js'
import { readManifest } from '../../installed/manifest.js'
import { UsageError } from '../../model/errors.js'
import { LOAD, SHIPPED, type Target } from '../../model/target.js'
import { expandFiles, shownPath } from '../../plan/config/files.js'
import { checkNames } from '../../plan/config/names.js'
import { cacheFolderWith } from '../registry/cache.js'

/** Writes the workload that only loads the target, and returns its path. */
export async function writeLoadWorkload(target: Target): Promise<string> {
  const esm = isEsModule(target.entry)
  const name = `${LOAD}.${esm ? 'mjs' : 'cjs'}`
  const source = esm
    ? `import ${JSON.stringify(pathToFileURL(target.entry).href)}\n\nexport default () => {}\n`
    : `require(${JSON.stringify(target.entry)})\n\nmodule.exports = () => {}\n`
  return join(await cacheFolderWith({ [name]: source }), name)
}

/** The user's files and `load`, by name. A `shippedFile` stands in for the user's files. */
export async function withLoadWorkload(
  patterns: string[],
  loadFile: string,
  shippedFile: string | null = null,
): Promise<Record<string, string>> {
  if (shippedFile !== null) return { [LOAD]: loadFile, [SHIPPED]: shippedFile }
  const files = await Promise.all(patterns.map((pattern) => expandFiles(pattern, process.cwd(), 'the arguments')))
  const given = [...new Set(files.flat())].map((file) => ({ name: parse(file).name, file, source: shownPath(file) }))
  const clash = given.find(({ name }) => name.toLowerCase() === LOAD)
  if (clash) throw new UsageError(`check adds its own workload named "${LOAD}". Rename ${clash.source}.`)
  checkNames(given, 'workload')
  return Object.fromEntries([[LOAD, loadFile], ...given.map(({ name, file }) => [name, file])])
}

export function isEsModule(file: string): boolean {
  if (extname(file) !== '.js') return extname(file) === '.mjs'
  const folder = folderHolding('package.json', dirname(file))
  return folder !== undefined && readManifest(folder).type === 'module'
}
