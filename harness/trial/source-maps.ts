// Gives JavaScript frames the lines that their author sees. V8 knows only the code that a test runner made of them.
import { existsSync, readFileSync } from 'node:fs'
import { SourceMap } from 'node:module'
import { basename } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { orElse } from '../host/or-else.js'
import type { JsFrame } from '../model/watcher-protocol.js'

interface LoadedMap {
  map: SourceMap
  /** What its sources are relative to. */
  base: URL
}

/**
 * Makes a function that prints frames as Node does. A script's map comes only with its first frame, so give it the
 * stacks of one record in their order.
 */
export function createFrameMapper(): (frames: JsFrame[]) => string[] {
  const maps = new Map<string, LoadedMap | null>()
  const describe = (frame: JsFrame): string => {
    const { name, file, line, column, sourceMap } = frame
    if (sourceMap) maps.set(file, loadMap(file, sourceMap))
    const loaded = maps.get(file)
    const place = (loaded && orElse(null, () => originalPlace(frame, loaded))) ?? `${file}:${line}:${column}`
    return name ? `${name} (${place})` : place
  }
  return (frames) => frames.map(describe)
}

const urlOf = (file: string): URL => (file.startsWith('file:') ? new URL(file) : pathToFileURL(file))

/** Null for a map that is damaged, or is neither inline nor in a file. */
function loadMap(file: string, link: string): LoadedMap | null {
  return orElse(null, () => {
    const inline = /^data:[^,]*;base64,/.exec(link)?.[0]
    const url = inline ? urlOf(file) : new URL(link, urlOf(file))
    const payload = JSON.parse(String(inline ? Buffer.from(link.slice(inline.length), 'base64') : readFileSync(url)))
    const root = payload.sourceRoot?.replace(/(?<=[^/])$/, '/') ?? ''
    return { map: new SourceMap(payload), base: root ? new URL(root, url) : url }
  })
}

function originalPlace({ file, line, column }: JsFrame, { map, base }: LoadedMap): string | null {
  const entry = map.findEntry(line - 1, column - 1)
  if (!('originalSource' in entry) || entry.generatedLine !== line - 1) return null
  const named = orElse('', () => fileURLToPath(new URL(entry.originalSource, base)))
  // A runner may name the source from a root of its own.
  const isSameFile = basename(entry.originalSource) === basename(file)
  const source = existsSync(named) ? named : isSameFile ? file : null
  return source && `${source}:${entry.originalLine + 1}:${entry.originalColumn + 1}`
}
