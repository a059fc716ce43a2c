import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { UsageError } from '../model/errors.js'
import { isTypeScript } from '../trial/prepare/source.js'

export interface MapModule {
  file: string
  /** What a worker imports. */
  url: string
}

/** TypeScript is compiled once, here, and travels in the URL, so that no temporary file can be left behind. */
export async function prepareModule(module: string | URL): Promise<MapModule> {
  const file = pathOf(module)
  if (!isTypeScript(file)) return { file, url: pathToFileURL(file).href }
  const { bundleWorkload } = await import('../trial/prepare/bundle.js')
  const bundle = await bundleWorkload({ file, format: 'esm', resolveFrom: {}, rewritesModules: false })
  if (typeof bundle === 'string') throw new UsageError(`mapReduce cannot load ${file}: ${bundle}`)
  const code = `${bundle.code}\n//# sourceURL=${pathToFileURL(file)}#compiled`
  return { file, url: `data:text/javascript,${encodeURIComponent(code)}` }
}

function pathOf(module: string | URL): string {
  if (String(module).startsWith('file:')) return fileURLToPath(module)
  if (typeof module === 'string') return resolve(module)
  throw new UsageError(`mapReduce needs the path or file URL of a module for its workers. Got ${inspect(module)}.`)
}
