// The part of the main thread's stage that the plain modes need.
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { become } from '../identity.js'
import { type LoadedWorkload, loadWorkload } from '../load.js'
import type { PlainStage } from '../modes/mode.js'
import type { CellSpec } from '../protocol.js'
import { startPooled } from '../workers/pooled.js'
import { startSpawned } from '../workers/spawned.js'
import { range, runTogether } from '../workers/worker.js'

export function createPlainStage(spec: CellSpec): PlainStage {
  const ids = spec.baseline?.reversed ? range(spec.workers).reverse() : range(spec.workers)
  return {
    ids,
    load: () => loadUnlessOptedOut(spec),
    call: (workload, id) => makeCalls(spec, workload, id),
    async inTurn(act) {
      for (const id of spec.baseline?.twice ? [...ids, ...ids] : ids) {
        become(id)
        await act(id)
      }
      become(null)
    },
    start: (id) =>
      kindOf(spec, id) === 'spawn'
        ? startSpawned(spec, id)
        : startPooled(spec, id, kindOf(spec, id) === 'fork' ? 'fork' : 'threads'),
    runTogether,
  }
}

export const kindOf = (spec: CellSpec, id: number): string => spec.plan?.[id] ?? spec.traits.workers

/** A serial baseline makes no calls for a workload whose values will not be compared. */
async function loadUnlessOptedOut(spec: CellSpec): Promise<LoadedWorkload | null> {
  const workload = await loadWorkload(spec)
  const optsOut = spec.baseline && !spec.baseline.evenIfOptedOut && workload?.compare === false
  return optsOut ? skip('The workload exports `compare = false`.') : workload
}

export function skip(reason: string): null {
  report({ type: 'skipped', reason })
  return null
}
