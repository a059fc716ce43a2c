// What had filled a process that ran out of memory, and so who may be to blame.

import { ownerOf } from '../installed/owner.js'
import type { Blame } from '../model/finding.js'
import { someOf } from '../model/quantities.js'
import type { MemoryByKind } from '../model/trial.js'
import { mebibytes } from '../verdict/fault.js'

/** One kind of memory is said to have grown if it is this many times as large as the other. */
const DOMINANT = 2

/** No addon is more than possible: Buffers, WebAssembly and Node itself use native memory too. */
export function leadInMemory({
  heapBytes,
  nativeBytes,
  addons,
}: MemoryByKind): Omit<Blame, 'suspects'> & { binaries: string[] } {
  const [heap, native] = [mebibytes(heapBytes), mebibytes(nativeBytes)]
  const packages = [...new Set(addons.map((file) => ownerOf(file).package))]
  const loaded = packages.length === 0 ? 'No addon was loaded.' : `Addons loaded: ${someOf(packages, 20)}.`
  if (heapBytes >= DOMINANT * nativeBytes) {
    const reason = `JavaScript's heap grew, to ${heap}, and native memory was only ${native}. A heap snapshot shows what keeps the objects (--heapsnapshot-signal). ${loaded}`
    return { on: 'unknown', reason, binaries: [] }
  }
  const grew =
    nativeBytes >= DOMINANT * heapBytes
      ? `Native memory grew, to ${native}, and JavaScript's heap was only ${heap}, so --max-old-space-size will not help.`
      : `Both grew: JavaScript's heap to ${heap}, and native memory to ${native}.`
  return { on: 'unknown', reason: `${grew} Buffers and WebAssembly count as native. ${loaded}`, binaries: addons }
}
