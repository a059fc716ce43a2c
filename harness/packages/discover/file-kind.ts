// What a file is, by its bytes: an addon for this platform, or one that is damaged.
import { closeSync, openSync, readSync } from 'node:fs'
import { basename } from 'node:path'
import { isForThisPlatform } from '../../host/binary-file.js'

const ELF = '7f454c46'
/** The starts of ELF, Windows, Mach-O and AIX binaries. */
const ANY_BINARY = /^(7f454c46|4d5a|c[ef]faedfe|feedfac[ef]|cafebab[ef]|01df|01f7)/
/** What a failed download leaves, if it leaves text: an error page, or a pointer of Git LFS. */
const NOT_DOWNLOADED = /^\s*(<|\{"|Not Found|404|version https:)/
const HEADER_BYTES = 1024
const CHUNK_BYTES = 2 ** 20

/** Most of a package's files, which need not be opened. */
const NEVER_NATIVE =
  /^[^.]*$|^\.|\.([cm]?[jt]sx?|json5?|map|md|markdown|txt|flow|s?css|html?|svg|png|gif|jpe?g|ya?ml|wasm|[cho]|cc|[ch]pp|gypi?|py|rs|d|a|exe|sh|woff2?|ttf)$/i
const REGISTRATIONS = [
  'napi_register_module_v',
  'napi_module_register',
  'node_register_module_v',
  'node_module_register',
]
/** Node's own library has those names too. */
const NODE_ITSELF = '_ZN4node5StartE'

/**
 * `addon` is one for this system and, on ELF systems, this processor. Under another extension than `.node`, it must
 * also register with Node. `damaged` is a `.node` file that is a binary for no system.
 */
export function kindOfFile(file: string): 'addon' | 'damaged' | null {
  const isNamed = file.endsWith('.node')
  if (!isNamed && NEVER_NATIVE.test(basename(file))) return null
  const descriptor = openSync(file, 'r')
  try {
    const header = Buffer.alloc(HEADER_BYTES)
    const start = header.subarray(0, readSync(descriptor, header, 0, header.length, 0))
    const isBinary = ANY_BINARY.test(start.toString('hex', 0, 4))
    if (!isNamed)
      return isBinary && isForThisPlatform(file) && !isProgram(header) && registers(descriptor) ? 'addon' : null
    if (isForThisPlatform(file)) return 'addon'
    // One that ends within its header is for no platform.
    if (isBinary) return isElf(header) && start.length < 64 ? 'damaged' : null
    // Other text, as in `Dockerfile.node`, was never meant to be a binary.
    return start.length === 0 || start.includes(0) || NOT_DOWNLOADED.test(start.toString()) ? 'damaged' : null
  } finally {
    closeSync(descriptor)
  }
}

const isElf = (header: Buffer): boolean => header.toString('hex', 0, 4) === ELF
const isProgram = (header: Buffer): boolean => isElf(header) && /\/ld-(linux|musl)/.test(header.toString('latin1'))

function registers(descriptor: number): boolean {
  // Chunks overlap, so that no name is cut in two.
  const chunk = Buffer.alloc(CHUNK_BYTES + 32)
  let isNamed = false
  for (let position = 0; ; position += CHUNK_BYTES) {
    const bytes = chunk.subarray(0, readSync(descriptor, chunk, 0, chunk.length, position))
    if (bytes.length === 0) return isNamed
    if (bytes.includes(NODE_ITSELF)) return false
    isNamed ||= REGISTRATIONS.some((name) => bytes.includes(name))
  }
}
