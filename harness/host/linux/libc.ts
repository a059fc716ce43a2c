// Which C library this process runs on. A binary that was built for one does not load on the other.

import { readFileSync } from 'node:fs'
import { readProc } from './proc.js'

interface Libc {
  name: 'glibc' | 'musl'
  /** Null where there is no /proc. */
  file: string | null
}

let found: Libc | undefined

export function libc(): Libc {
  found ??= fromMappings() ?? fromNode()
  return found
}

/** The newest version of glibc that a binary asks for and this system's lacks, such as `2.34`. */
export function missingGlibc(binary: string): string | null {
  const { name, file } = libc()
  if (name !== 'glibc' || file === null) return null
  // Both files hold these names as text: the one those that it needs, the other those that it has.
  const needed = new Set(readFileSync(binary, 'latin1').match(/GLIBC_2\.\d+\0/g))
  const library = readFileSync(file)
  const missing = [...needed].filter((name) => !library.includes(name)).map((name) => name.slice('GLIBC_'.length, -1))
  return missing.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1) ?? null
}

function fromMappings(): Libc | null {
  const maps = readProc('self/maps')
  // Alpine's name for it, or Debian's.
  const musl = / (\/.*(\/ld-musl-[^/\n]*|musl\/libc\.so))$/m.exec(maps)?.[1]
  const glibc = / (\/.*\/libc(\.so\.6|-2\.\d+\.so))$/m.exec(maps)?.[1]
  return musl ? { name: 'musl', file: musl } : glibc ? { name: 'glibc', file: glibc } : null
}

/** Node's report takes far longer to make than the mappings take to read. */
function fromNode(): Libc {
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } }
  return { name: header.glibcVersionRuntime === undefined ? 'musl' : 'glibc', file: null }
}
