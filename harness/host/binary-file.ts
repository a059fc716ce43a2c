// Reads what a loader would read of a binary. It needs no warden, and copes with files that are damaged or foreign.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { dirname } from 'node:path'
import type { FileDamage } from '../model/failed-load.js'

export interface BinaryFile {
  file: string
  bytes: number
  damage: FileDamage | null
  /** Such as `linux-x64`. Null if the file is no binary. */
  platform: string | null
  /** The rest is known only of 64-bit ELF files. */
  soname: string | null
  needed: string[]
  /** Where it has the loader look for those. */
  searchPath: string[]
  /** The symbols that it cannot do without, and those that it defines. Neither is demangled. */
  imported: string[]
  exported: string[]
  /** The versions of system libraries that it asks for or provides, such as `GLIBC_2.38`. */
  versions: string[]
  /** The level of Node-API that it declares. */
  napi: number | null
}

type ReadBytes = (offset: number, length: number) => Buffer

const ELF_MACHINES: Record<number, string> = {
  3: 'ia32',
  21: 'ppc64',
  22: 's390x',
  40: 'arm',
  62: 'x64',
  183: 'arm64',
  243: 'riscv64',
  258: 'loong64',
}
const MACH_PROCESSORS: Record<number, string> = { 16777223: 'x64', 16777228: 'arm64' }
const PE_MACHINES: Record<number, string> = { 332: 'ia32', 34404: 'x64', 43620: 'arm64' }
const ELF_SYSTEM = ['darwin', 'win32'].includes(process.platform) ? 'linux' : process.platform
const [PT_LOAD, SHT_DYNAMIC, SHT_DYNSYM, STB_WEAK] = [1, 6, 11, 2]
const [DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH] = [1, 14, 15, 29]
const NAPI_LEVEL = 'node_api_module_get_api_version_v1'

/** Null if it cannot be opened. With `headerOnly`, only its platform is read. */
export function readBinary(file: string, headerOnly = false): BinaryFile | null {
  let descriptor: number
  try {
    descriptor = openSync(file, 'r')
  } catch {
    return null
  }
  const stats = fstatSync(descriptor)
  const bytes = stats.size
  const binary: BinaryFile = {
    ...{ file, bytes, damage: null, platform: null, soname: null, napi: null },
    ...{ needed: [], searchPath: [], imported: [], exported: [], versions: [] },
  }
  const read: ReadBytes = (offset, length) => {
    if (offset + length > bytes) throw new RangeError('The file ends too soon.')
    const buffer = Buffer.alloc(length)
    readSync(descriptor, buffer, 0, length, offset)
    return buffer
  }
  try {
    if (!stats.isFile()) return null
    const start = read(0, Math.min(bytes, 64))
    binary.platform = platformOf(start, read)
    if (binary.platform === null)
      binary.damage = bytes === 0 ? 'empty' : start.includes('git-lfs') ? 'git-lfs-pointer' : 'no-binary'
    else if (!headerOnly && start.toString('hex', 0, 6) === '7f454c460201') readElf(binary, read)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    binary.damage = 'cut-short'
  } finally {
    closeSync(descriptor)
  }
  return binary
}

/** Whether a binary's header is for this system and processor. */
export function isForThisPlatform(file: string): boolean {
  return suitsThisPlatform(readBinary(file, true)?.platform ?? null)
}

export const suitsThisPlatform = (platform: string | null): boolean =>
  [process.arch, 'universal'].some((processor) => platform === `${process.platform}-${processor}`)

function platformOf(start: Buffer, read: ReadBytes): string | null {
  const magic = start.toString('hex', 0, 4)
  if (magic === '7f454c46')
    return `${ELF_SYSTEM}-${ELF_MACHINES[start[5] === 2 ? start.readUInt16BE(18) : start.readUInt16LE(18)] ?? 'other'}`
  if (magic === 'cffaedfe') return `darwin-${MACH_PROCESSORS[start.readUInt32LE(4)] ?? 'other'}`
  if (magic === 'cafebabe') return 'darwin-universal'
  if (!magic.startsWith('4d5a')) return null
  return `win32-${PE_MACHINES[read(start.readUInt32LE(60) + 4, 2).readUInt16LE()] ?? 'other'}`
}

const long = (buffer: Buffer, offset: number): number => Number(buffer.readBigUInt64LE(offset))
const rows = (table: Buffer, size: number): Buffer[] =>
  Array.from({ length: Math.floor(table.length / size) }, (_, row) => table.subarray(row * size, (row + 1) * size))

function readElf(binary: BinaryFile, read: ReadBytes): void {
  const header = read(0, 64)
  const segments = rows(read(long(header, 32), header.readUInt16LE(56) * 56), 56)
    .filter((row) => row.readUInt32LE(0) === PT_LOAD)
    .map((row) => ({ offset: long(row, 8), address: long(row, 16), size: long(row, 32) }))
  for (const { offset, size } of segments) read(offset + size, 0)
  // The loader reads no sections, so a file may lack them and still be whole.
  const [sectionsAt, sectionBytes] = [long(header, 40), header.readUInt16LE(60) * 64]
  if (sectionsAt + sectionBytes > binary.bytes) return
  const sections = rows(read(sectionsAt, sectionBytes), 64)
  const contentOf = (section: Buffer | undefined): Buffer =>
    section ? read(long(section, 24), long(section, 32)) : Buffer.alloc(0)
  const [dynamic, symbols] = [SHT_DYNAMIC, SHT_DYNSYM].map((type) =>
    sections.find((row) => row.readUInt32LE(4) === type),
  )
  const strings = contentOf(dynamic && sections[dynamic.readUInt32LE(40)]).toString('latin1')
  const stringAt = (offset: number): string => strings.slice(offset, strings.indexOf('\0', offset))
  const entries = rows(contentOf(dynamic), 16)
  const tagged = (...tags: number[]): string[] =>
    entries.filter((row) => tags.includes(long(row, 0))).map((row) => stringAt(long(row, 8)))

  binary.needed = tagged(DT_NEEDED)
  binary.soname = tagged(DT_SONAME)[0] ?? null
  binary.searchPath = tagged(DT_RUNPATH, DT_RPATH)
    .flatMap((list) => list.split(':'))
    .map((folder) => folder.replace(/\$ORIGIN|\$\{ORIGIN\}/, () => dirname(binary.file)))
  binary.versions = strings.match(/(?<=\0)(?:GLIBC|GLIBCXX|CXXABI)_[\d.]+(?=\0)/g) ?? []
  for (const row of rows(contentOf(symbols), 24).slice(1)) {
    const name = stringAt(row.readUInt32LE(0))
    if (row.readUInt16LE(6) !== 0) binary.exported.push(name)
    else if (name !== '' && row.readUInt8(4) >> 4 !== STB_WEAK) binary.imported.push(name)
    const at = name === NAPI_LEVEL ? long(row, 8) : -1
    const segment = segments.find(({ address, size }) => at >= address && at < address + size)
    if (segment) binary.napi = constantIn(read(at - segment.address + segment.offset, Math.min(32, long(row, 16))))
  }
}

/** What a function that only returns a number returns: `mov eax, n` on x86-64, `mov w0, #n` on arm64. */
function constantIn(code: Buffer): number | null {
  const x64 = /^(?:f30f1efa)?(?:554889e5)?b8(.{8})(?:5d)?c3/.exec(code.toString('hex'))?.[1]
  if (x64) return Buffer.from(x64, 'hex').readUInt32LE()
  const move = rows(code, 4).find((row) => (row.readUInt32LE() & 0xffe0001f) === 0x52800000)
  return move ? (move.readUInt32LE() >> 5) & 0xffff : null
}
