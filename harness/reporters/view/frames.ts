import { basename } from 'node:path'
import type { Stack } from '../../model/trial.js'

/** A native frame as a report prints it, with the parts that a report decides by. A part that is not known is empty. */
export interface Frame {
  text: string
  /** The library's file name. */
  library: string
  function: string
}

/** Innermost first. */
export function framesOf({ frames, nativeFrames }: Stack): Frame[] {
  return frames.map((text, index) => {
    const parts = nativeFrames?.[index]
    if (parts === undefined) return parseFrame(text)
    return { text, library: basename(parts.library ?? ''), function: parts.function ?? '' }
  })
}

export function isInAddon({ library }: Frame): boolean {
  return library.endsWith('.node')
}

/** For older records, which have only the text: `library!function+0x1f`, or `library+0x1a2b` if stripped. */
function parseFrame(text: string): Frame {
  const [, library = '', name = ''] = /^([^!]+)!(.*)\+0x/.exec(text) ?? /^(.+)\+0x/.exec(text) ?? []
  return { text, library, function: name }
}
