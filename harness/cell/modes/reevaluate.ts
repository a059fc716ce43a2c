import { binaryLoads, loadedBinaries } from '../binaries.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { become } from '../identity.js'
import { loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { range } from '../workers/worker.js'

/** Like Jest for each test file, gives each worker a new module registry that shares only the native binaries. */
export async function reevaluate(spec: CellSpec): Promise<void> {
  const first = await loadWorkload(spec)
  if (!first || !(await makeCalls(spec, first, 0))) return
  const binaryUses = countBinaryUses()
  for (const worker of range(spec.workers)) {
    for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]
    become(worker)
    const workload = await loadWorkload(spec)
    if (workload) await makeCalls(spec, workload, worker)
  }
  become(null)
  if (loadedBinaries.length > 0 && binaryUses() === 0) {
    const reason =
      'The code that loads the binary ran only once: it is an ES module, which Node cannot evaluate again, or it keeps the binary in a global.'
    report({ type: 'skipped', reason })
  }
}

/** Counts how often, from now on, a wrapper asks for a binary. */
function countBinaryUses(): () => number {
  const loadsBefore = binaryLoads
  let uses = 0
  for (const [file, cached] of Object.entries(require.cache)) {
    if (!cached || !file.endsWith('.node')) continue
    const { exports } = cached
    Object.defineProperty(cached, 'exports', {
      get(): unknown {
        uses++
        return exports
      },
    })
  }
  return () => uses + binaryLoads - loadsBefore
}
