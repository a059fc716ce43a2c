// Whose source a line of native code is, by its path at the time of the build.
import { basename } from 'node:path'
import type { SourceLine } from '../host/linux/warden-protocol.js'

/** The headers and standard libraries that get inlined into every addon. */
const COMMON =
  /(^|\/)(napi(-inl[\w.]*)?|nan(_\w+)?|v8(-[\w-]+)?|node_object_wrap)\.h$|\/include\/(c\+\+|([\w-]+\/)?bits)\/|^\/rustc\/|^library\/(std|core|alloc)\/|\/rustlib\/src\//
/** Cargo keeps a dependency in a folder named for it and its version, or for its repository. */
const CRATE =
  /\/(?:registry\/src\/[^/]+\/([\w-]+?)-(\d+\.\d+\.\d+[^/]*)|git\/checkouts\/([\w-]+)-[\da-f]{16}\/[\da-f]+)\/(.*)/

export const isCommonSource = (path: string): boolean => COMMON.test(path.replace(/:\d+$/, ''))

/** The crate that a file of a Rust dependency belongs to, such as `napi 2.16.0`, and the path within it. */
export function crateOf(path: string): { crate: string; within: string } | null {
  const [, name, version, repository, within] = CRATE.exec(path) ?? []
  return within === undefined ? null : { crate: repository ?? `${name} ${version}`, within }
}

/**
 * Of a line and those that it was inlined into, the innermost that is the addon's own, as `addon.cc:12`. `dependency` is
 * the crate that the code itself comes from, if it is another's.
 */
export function ownLineOf({ file, line, callers }: SourceLine): { source: string; dependency?: string } {
  const telling = [[file, line] as const, ...callers].filter(([path]) => !isCommonSource(path))
  const [path, number] = telling.find(([one]) => crateOf(one) === null) ?? telling[0] ?? [file, line]
  const dependency = crateOf(telling[0]?.[0] ?? '')?.crate
  return { source: `${basename(path)}:${number}`, ...(dependency && { dependency }) }
}
