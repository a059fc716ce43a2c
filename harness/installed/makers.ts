// From the lines that made a worker, a timer or a socket, to the packages that had it made.

import { fileURLToPath } from 'node:url'
import type { FileLine } from '../model/stack.js'
import { isOwnCode } from './folders.js'
import { manifestOrEmpty } from './manifest.js'
import { type Owner, ownerOf } from './owner.js'

/** `place` is `file:line:column`. */
export function lineOf(place: string): FileLine {
  const [, file = place, line] = /^(.*):(\d+):\d+$/.exec(place) ?? []
  return { file, line: Number(line) }
}

/** The place of a frame as Node prints it. Null for one of Node's own. */
export function placeOfFrame(frame: string): (FileLine & { column: number }) | null {
  const [, place, line, column] =
    /((?:file:\/\/|\w:)?[\\/][^()]*):(\d+):(\d+)\)?$/.exec(frame.replace(/node:\S*/, '')) ?? []
  if (!place) return null
  return { file: place.startsWith('file:') ? fileURLToPath(place) : place, line: Number(line), column: Number(column) }
}

export const ownLineIn = (callers: string[] = []): FileLine | null =>
  callers.map(lineOf).find(({ file }) => isOwnCode(file)) ?? null

/**
 * The package of the innermost line, then each that called it, up to the first that the project itself depends on.
 * A caller counts only if it depends on the one before: a runner or a loader is on many stacks, and asked for nothing.
 */
export function makersOf(callers: string[], project?: string): Owner[] {
  const makers: Owner[] = []
  for (const { file } of callers.map(lineOf)) {
    const last = makers.at(-1)
    if (isOwnCode(file) || last?.via.length === 1) break
    const owner = ownerOf(file, project)
    if (owner.folder === null) break
    if (makers.some(({ folder }) => folder === owner.folder)) continue
    const { dependencies, optionalDependencies, peerDependencies } = manifestOrEmpty(owner.folder)
    if (last && !Object.hasOwn({ ...dependencies, ...optionalDependencies, ...peerDependencies }, last.package)) break
    makers.push(owner)
  }
  return makers
}
