const Module = process.getBuiltinModule('node:module')

let redirected = false

/** Makes `require` find these packages from other folders. Static imports were rewritten before the cell started. */
export function redirectPackages(folders: Record<string, string>): void {
  if (redirected) return
  redirected = true
  type Resolve = (request: string, parent: unknown, isMain: boolean, options?: { paths: string[] }) => string
  const loader = Module as unknown as { _resolveFilename: Resolve }
  const resolve = loader._resolveFilename
  loader._resolveFilename = (request, parent, isMain, options) => {
    const match = Object.entries(folders).find(([name]) => `${request}/`.startsWith(`${name}/`))
    return resolve.call(loader, request, parent, isMain, options ?? (match && { paths: [match[1]] }))
  }
}
