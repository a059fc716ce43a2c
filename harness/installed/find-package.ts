// Finds installed packages the way Node does.

import { existsSync, realpathSync } from 'node:fs'
import Module from 'node:module'
import { join, resolve } from 'node:path'
import { orElse } from '../host/or-else.js'
import { upwardsFrom } from '../host/paths.js'

const PACKAGE = /^((?:@\w[\w.~-]*\/)?\w[\w.~-]*)(?:@([\w.+^~*<>=| -]+))?(\/.+)?$/

/** Splits `name`, `name@version`, `name/subpath` or `name@version/subpath`. */
export function parsePackage(text: string): { name: string; version: string | null; subpath: string } | null {
  const [, name, version = null, subpath = ''] = PACKAGE.exec(text) ?? []
  return name === undefined ? null : { name, version, subpath }
}

/** The folder of the package as Node would find it from `from`. */
export function findPackage(name: string, from: string): string | null {
  const folder =
    findWithYarn(name, from) ??
    upwardsFrom(from)
      .map((above) => join(above, 'node_modules', name))
      .find(existsSync)
  return folder === undefined ? null : realpathSync(folder)
}

/** Yarn's Plug'n'Play has no `node_modules`. Its loader adds `findPnpApi`, and lets `fs` read its archives. */
function findWithYarn(name: string, from: string): string | undefined {
  type Api = { resolveToUnqualified(request: string, issuer: string): string | null }
  const issuer = join(from, '/')
  const yarn = Module as { findPnpApi?(path: string): Api | null }
  // It throws for a package that the issuer does not depend on.
  const folder = orElse(null, () => yarn.findPnpApi?.(issuer)?.resolveToUnqualified(name, issuer))
  return folder && existsSync(folder) ? resolve(folder) : undefined
}
