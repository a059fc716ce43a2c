import { closeSync, openSync, readSync } from 'node:fs'

/** `e_machine` in an ELF header, by `process.arch`. */
const ELF_MACHINES: Record<string, number> = { ia32: 3, arm: 40, x64: 62, arm64: 183, riscv64: 243, loong64: 258 }

/** Whether a file's header is that of a binary for this system and, on ELF systems, this processor. */
export function isForThisPlatform(file: string): boolean {
  const header = Buffer.alloc(20)
  const descriptor = openSync(file, 'r')
  try {
    readSync(descriptor, header, 0, header.length, 0)
  } finally {
    closeSync(descriptor)
  }
  const magic = header.toString('hex', 0, 4)
  if (process.platform === 'win32') return magic.startsWith('4d5a')
  if (process.platform === 'darwin') return magic === 'cffaedfe' || magic === 'cafebabe'
  const machine = ELF_MACHINES[process.arch]
  return magic === '7f454c46' && (machine === undefined || header.readUInt16LE(18) === machine)
}
