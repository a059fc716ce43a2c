import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isOwnCode } from '../installed/folders.js'
import type { Finding } from '../model/finding.js'
import type { FileLine } from '../model/stack.js'

/** The file and line of a frame as Node prints it. Null for one of Node's own. */
export function placeOfFrame(frame: string): FileLine | null {
  const [, place, line] = /((?:file:\/\/|\w:)?[\\/][^()]*):(\d+):\d+\)?$/.exec(frame.replace(/node:\S*/, '')) ?? []
  return place ? { file: place.startsWith('file:') ? fileURLToPath(place) : place, line: Number(line) } : null
}

export function isOwnFrame(frame: string): boolean {
  const place = placeOfFrame(frame)
  return place !== null && isOwnCode(place.file)
}

/** The innermost line that is the user's own, from the command's `folder`. */
export function callSiteIn(frames: string[], folder: string): Finding['callSite'] {
  const place = placeOfFrame(frames.find(isOwnFrame) ?? '')
  return place && { ...place, file: relative(folder, place.file) }
}
