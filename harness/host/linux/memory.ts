// Tells JavaScript's heap from native memory in a running process, from outside.
import type { MemoryByKind } from '../../model/trial.js'
import { bytesIn, field, readProc } from './proc.js'

/** V8 follows a WebAssembly memory with inaccessible pages, up to 8 GiB from its start. Nothing else of its is as large. */
const WASM_RESERVATION = 2 ** 32 + 2 ** 31

export const residentBytes = (pid: number): number => bytesIn(readProc(`${pid}/status`), 'VmRSS')

/** Null if the process has ended. It walks the page tables, so it takes some milliseconds for each gigabyte. */
export const memoryUseOf = (pid: number): MemoryByKind | null => memoryUseIn(readProc(`${pid}/smaps`))

/** V8 marks all that it maps as not to be copied on fork(2), which `VmFlags` shows as `dc`. Allocators do not. */
function memoryUseIn(smaps: string): MemoryByKind | null {
  if (smaps === '') return null
  const mappings = smaps.split(/^(?=[\da-f]+-)/m).map((text) => {
    const [, start, end, access, file = ''] = /^(\w+)-(\w+) (\S+) \S+ \S+ \d+ *(.*)/.exec(text) ?? []
    const bytes = bytesIn(text, 'Anonymous') + bytesIn(text, 'Swap')
    const isV8 = /\bdc\b/.test(field(text, 'VmFlags'))
    return { start: Number(`0x${start}`), end: Number(`0x${end}`), access, file, bytes, isV8 }
  })
  const use = { heapBytes: 0, nativeBytes: 0 }
  for (const [index, { start, end, bytes, isV8 }] of mappings.entries()) {
    const next = mappings[index + 1]
    const isWasm = next?.start === end && next.access === '---p' && next.end - start >= WASM_RESERVATION
    use[isV8 && !isWasm ? 'heapBytes' : 'nativeBytes'] += bytes
  }
  return { ...use, addons: [...new Set(mappings.map(({ file }) => file).filter((file) => file.endsWith('.node')))] }
}
