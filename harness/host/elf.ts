// Reads ELF files, with the warden's commands for that.
import { execa } from 'execa'
import { wardenFile } from './binaries.js'
import type { Place } from './host.js'
import type { BinaryFacts, SourceLine } from './linux/warden-protocol.js'

const SOURCE_LINES_TIMEOUT_MS = 15_000

/** Reads an ELF file. Null if it is not one, or there is no warden to read it. */
export function inspectBinary(file: string, offsets: number[] = []): Promise<BinaryFacts | null> {
  return read<BinaryFacts>('inspect', file, offsets)
}

/** The file and line of each of these places that is in a binary with debug information. */
export async function findSourceLines(places: Place[]): Promise<Map<Place, SourceLine>> {
  const lines = new Map<Place, SourceLine>()
  const wanted = places.filter(({ lineAddress }) => lineAddress !== undefined)
  for (const library of new Set(wanted.map((place) => place.library as string))) {
    const own = wanted.filter((place) => place.library === library)
    const addresses = [...new Set(own.map((place) => place.lineAddress as number))]
    const found = await read<(SourceLine | null)[]>('lines', library, addresses, SOURCE_LINES_TIMEOUT_MS)
    for (const place of own) {
      const line = found?.[addresses.indexOf(place.lineAddress as number)]
      if (line) lines.set(place, line)
    }
  }
  return lines
}

async function read<T>(command: 'inspect' | 'lines', file: string, numbers: number[], timeout = 0): Promise<T | null> {
  const warden = wardenFile()
  if (!warden) return null
  const { failed, stdout } = await execa(warden, [command, file, ...numbers.map(String)], { reject: false, timeout })
  return failed ? null : JSON.parse(stdout)
}

/** Whether a binary calls V8 directly, as those built with NAN do. The watcher does not see such calls. */
export async function callsV8(file: string): Promise<boolean> {
  return (await inspectBinary(file))?.imported.some((name) => name.startsWith('v8::')) ?? false
}
