import { relative } from 'node:path'
import { isOwnCode } from '../installed/folders.js'
import { lineOf, ownLineIn, placeOfFrame } from '../installed/makers.js'
import type { Finding } from '../model/finding.js'
import type { Facts } from '../verdict/facts.js'
import { heldLoop } from '../verdict/held-loop.js'

export function isOwnFrame(frame: string): boolean {
  const place = placeOfFrame(frame)
  return place !== null && isOwnCode(place.file)
}

/** The innermost line that is the user's own, from the command's `folder`. */
export function callSiteIn(frames: string[], folder: string): Finding['callSite'] {
  const place = placeOfFrame(frames.find(isOwnFrame) ?? '')
  return place && { file: relative(folder, place.file), line: place.line }
}

/** Empty for any other fault. The test file that ran last is named only if it is known to have made the holder. */
export function placeOfHolder(facts: Facts): Partial<Pick<Finding, 'callSite' | 'testFile'>> {
  const { scene, testFile } = facts.fault
  const loop = heldLoop(facts)
  if (!scene || loop === null) return {}
  const callers = loop.holders.flatMap((holder) => holder.callers ?? [])
  const own = ownLineIn(callers)
  const isMaker = callers.some((place) => relative(scene.folder, lineOf(place).file) === testFile)
  return {
    callSite: own && { file: relative(scene.folder, own.file), line: own.line },
    testFile: isMaker ? (testFile ?? null) : null,
  }
}
