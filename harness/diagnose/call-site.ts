import { relative } from 'node:path'
import { isOwnCode } from '../installed/folders.js'
import { placeOfFrame } from '../installed/makers.js'
import type { Finding } from '../model/finding.js'

export function isOwnFrame(frame: string): boolean {
  const place = placeOfFrame(frame)
  return place !== null && isOwnCode(place.file)
}

/** The innermost line that is the user's own, from the command's `folder`. */
export function callSiteIn(frames: string[], folder: string): Finding['callSite'] {
  const place = placeOfFrame(frames.find(isOwnFrame) ?? '')
  return place && { file: relative(folder, place.file), line: place.line }
}
