import { execa } from 'execa'
import { wardenFile } from './binaries.js'

export interface BinaryFacts {
  /** Linked with `-z nodelete`, so never unloaded. */
  nodelete: boolean
  /** Dynamic symbols, demangled. */
  exported: string[]
  imported: string[]
  /** For each offset asked about, the function there and the offset within it. */
  functions: ([string, number] | null)[]
}

/** Reads an ELF file. Null if it is not one, or there is no warden to read it. */
export async function inspectBinary(file: string, offsets: number[] = []): Promise<BinaryFacts | null> {
  const warden = wardenFile()
  if (!warden) return null
  const { failed, stdout } = await execa(warden, ['inspect', file, ...offsets.map(String)], { reject: false })
  return failed ? null : JSON.parse(stdout)
}
