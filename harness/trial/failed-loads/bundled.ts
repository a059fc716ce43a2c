// A bundler copies a package's JavaScript and leaves its binary behind. The copy then looks for it beside the bundle.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { orElse } from '../../host/or-else.js'
import { upwardsFrom } from '../../host/paths.js'
import { findPackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import { binariesOf, missingBinaryOf } from '../../installed/native-files.js'
import type { FailedLoad, ReportedError, RuntimeVersions } from '../../model/failed-load.js'
import { fileIn, framesOf, talksOfBinaries } from '../../verdict/load-errors.js'

/** Unless it minifies, a bundler starts each module with its path, in a comment or as a key. The user's modules too. */
const MODULE_START = /^\s*(?:\/\/(?:#region)?|\/\*{3}\/) (?:CONCATENATED MODULE: )?"?(\S+\.[cm]?[jt]sx?)"?(?::.*)?$/
const PACKAGE = /^(.*node_modules\/((?:@[^/]+\/)?[^/]+))\//

/** Null unless the error came from a bundle's copy of a package whose binary is installed. */
export function bundledLoad({ text, how }: ReportedError, runtime: RuntimeVersions): FailedLoad | null {
  if (how === 'exit' || how === 'caught' || !talksOfBinaries(text)) return null
  for (const frame of framesOf(text)) {
    const bundle = fileIn(frame)
    if (bundle === undefined || !isOwnCode(bundle)) continue
    const folder = packageAt(bundle, Number(/:(\d+)(?::\d+)?\)?$/.exec(frame)?.[1]))
    if (folder && binariesOf(folder).length > 0)
      return { file: join(folder, 'package.json'), problem: { ...missingBinaryOf(folder), bundle }, runtime }
  }
  return null
}

/** The installed package that a line of a bundle was copied from. */
function packageAt(bundle: string, line: number): string | null {
  const lines = orElse('', () => readFileSync(bundle, 'utf8')).split('\n', line)
  const source = MODULE_START.exec(lines.findLast((one) => MODULE_START.test(one)) ?? '')?.[1]
  const [, path = '', name] = PACKAGE.exec(source ?? '') ?? []
  if (name === undefined) return null
  // The path is from wherever the bundler ran, and may lead through pnpm's store.
  const holder = dirname(path.slice(path.indexOf('node_modules/')))
  const candidates = upwardsFrom(dirname(bundle)).map((folder) => findPackage(name, join(folder, holder)))
  return candidates.find(Boolean) ?? null
}
