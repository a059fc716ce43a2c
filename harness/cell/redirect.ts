// Makes a package's name stand for the copy that `check` was asked about, whichever copy the project has.
const Module = process.getBuiltinModule('node:module')
const { join } = process.getBuiltinModule('node:path')

type Resolve = (
  request: string,
  parent: { filename?: string } | null,
  isMain: boolean,
  options?: { paths?: string[] },
) => string
const loader = Module as unknown as { _resolveFilename: Resolve; _nodeModulePaths(folder: string): string[] }

/**
 * The file to resolve `request` from in place of `importer`, or null to leave it alone. `folders` maps package names to
 * the folders that hold their `node_modules`. Packages installed there keep the versions that they depend on.
 */
export function standInFor(request: string, importer: string, folders: Record<string, string>): string | null {
  const root = Object.entries(folders).find(([name]) => `${request}/`.startsWith(`${name}/`))?.[1]
  if (root === undefined) return null
  const standIn = join(root, 'isomatrix-importer.js')
  return importer === standIn || importer.startsWith(join(root, 'node_modules', '/')) ? null : standIn
}

let redirected = false

/** Redirects every `require` of this thread. Static imports were rewritten before the cell started. */
export function redirectPackages(folders: Record<string, string>, onRedirect?: () => void): void {
  if (redirected) return
  redirected = true
  const resolve = loader._resolveFilename
  loader._resolveFilename = (request, parent, isMain, options) => {
    const filename = options?.paths ? null : standInFor(request, parent?.filename ?? '', folders)
    if (filename === null) return resolve.call(loader, request, parent, isMain, options)
    onRedirect?.()
    // Another parent, since with `paths` alone a package that imports its own name would still get itself.
    const standIn = Object.assign(new Module(filename), {
      filename,
      paths: loader._nodeModulePaths(join(filename, '..')),
    })
    return resolve.call(loader, request, standIn, isMain, options)
  }
}
