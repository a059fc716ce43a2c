// glibc's loader can log each library that it starts. That reaches every process and thread of a trial, also those
// that a script starts with NODE_OPTIONS of its own. Other loaders ignore the variables, and leave no log.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Addition } from './host.js'

const PREFIX = 'loader'

export interface LoaderLog {
  /** The `.node` files that any process loaded. */
  binaries: string[]
  /** Whether any of the processes was Node. */
  sawNode: boolean
}

export function startLoaderLog(folder: string): Addition[] {
  return [
    { variable: 'LD_DEBUG', value: 'files' },
    { variable: 'LD_DEBUG_OUTPUT', value: join(folder, PREFIX) },
  ]
}

/** Null if there is none. */
export function readLoaderLog(folder: string): LoaderLog | null {
  const names = readdirSync(folder).filter((name) => name.startsWith(`${PREFIX}.`))
  const binaries = new Set<string>()
  let sawNode = false
  for (const name of names) {
    const text = readFileSync(join(folder, name), 'utf8')
    for (const [, file = ''] of text.matchAll(/\tcalling init: (.*\.node)$/gm)) binaries.add(file)
    sawNode ||= /\ttransferring control: (.*\/)?node[^/\n]*$/m.test(text)
  }
  return names.length === 0 ? null : { binaries: [...binaries], sawNode }
}
