// Tells JavaScript's heap from native memory in a running process, from outside.
import type { MemoryByKind } from '../../model/trial.js'
import { bytesIn, readProc } from './proc.js'

/** V8 follows a WebAssembly memory with inaccessible pages, up to 8 GiB from its start. Nothing else of its is as large. */
const WASM_RESERVATION = 2 ** 32 + 2 ** 31
const MAPPING =
  /^(\w+)-(\w+) (\S+) \S+ \S+ \d+ *(.*)\n(?:[A-Z].*\n)*?Anonymous: *(\d+).*\n(?:[A-Z].*\n)*?Swap: *(\d+).*\n(?:[A-Z].*\n)*?VmFlags:(.*)/gm

export const residentBytes = (pid: number): number => bytesIn(readProc(`${pid}/status`), 'VmRSS')

/** Null if the process has ended. It walks the page tables, so it takes some milliseconds for each gigabyte. */
export const memoryUseOf = (pid: number): MemoryByKind | null => memoryUseIn(readProc(`${pid}/smaps`))

/** V8 marks all that it maps as not to be copied on fork(2), which `VmFlags` shows as `dc`. Allocators do not. */
function memoryUseIn(smaps: string): MemoryByKind | null {
  const mappings = [...smaps.matchAll(MAPPING)].map(
    ([, start, end, access, file = '', anonymous, swap, flags = '']) => ({
      ...{ start: Number(`0x${start}`), end: Number(`0x${end}`), access, file },
      bytes: 1024 * (Number(anonymous) + Number(swap)),
      isV8: /\bdc\b/.test(flags),
    }),
  )
  if (mappings.length === 0) return null
  const use = { heapBytes: 0, nativeBytes: 0 }
  for (const [index, { start, end, bytes, isV8 }] of mappings.entries()) {
    const next = mappings[index + 1]
    const isWasm = next?.start === end && next.access === '---p' && next.end - start >= WASM_RESERVATION
    use[isV8 && !isWasm ? 'heapBytes' : 'nativeBytes'] += bytes
  }
  return { ...use, addons: [...new Set(mappings.map(({ file }) => file).filter((file) => file.endsWith('.node')))] }
}
