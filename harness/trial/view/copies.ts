// The copies that this process has made. Each serves one cell at a time and is then reused, so a project is copied
// only as often as cells run at once.
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { removeArea } from '../area.js'
import { createTemporary } from '../temporary.js'
import { ProjectCopy } from './copy.js'
import { escapeRegExp, replaceStrings } from './strings.js'

let store: { folder: string; idle: ProjectCopy[]; made: number } | null = null
let users = 0
/** Matches what a copy puts before a real path. It outlives the store, as results do. */
let prefixes: RegExp | null = null
const spellings: string[] = []

/** Keeps the copies until the returned function is called, and for as long as anyone else does. */
export function retainCopies(): () => void {
  let isRetained = true
  users++
  return () => {
    if (isRetained) users--
    isRetained = false
    if (users > 0 || store === null) return
    const { folder } = store
    store = null
    removeArea(folder)
  }
}

export function borrowCopy(): { copy: ProjectCopy; giveBack(): void } {
  store ??= openStore()
  const release = retainCopies()
  const { idle, folder } = store
  const copy = idle.pop() ?? new ProjectCopy(join(folder, String(store.made++)))
  return {
    copy,
    giveBack(): void {
      idle.push(copy)
      release()
    },
  }
}

function openStore(): NonNullable<typeof store> {
  const folder = createTemporary()
  spellings.push(folder, pathToFileURL(folder).pathname.replace(/^\/(?=\w:)/, ''))
  const drive = process.platform === 'win32' ? '[\\\\/](\\w)' : '()'
  prefixes = new RegExp(`(?:${spellings.map(escapeRegExp).join('|')})[\\\\/]\\d+${drive}`, 'g')
  return { folder, idle: [], made: 0 }
}

/** Turns each path of a copy, in any string that the value holds, into the real one. It changes objects in place. */
export function withRealPaths<T>(value: T): T {
  const pattern = prefixes
  if (pattern === null) return value
  return replaceStrings(value, (text) => text.replace(pattern, (_, drive) => (drive ? `${drive}:` : '')))
}
