import type { WorkerKind } from '../../model/modes.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import { hasHooksThread, loadWorkload, needsImport } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { type Forked, Forker } from '../workers/forked.js'
import { startPooled } from '../workers/pooled.js'
import { startSpawned } from '../workers/spawned.js'
import { range, runTogether, type WorkerHandle } from '../workers/worker.js'

/** `random`, and each of the six modes that it mixes: those are plans with one kind of worker. */
export async function planned(spec: CellSpec): Promise<void> {
  const workersOf = (kind: WorkerKind): number[] =>
    range(spec.workers).filter((worker) => (spec.plan?.[worker] ?? spec.mode) === kind)
  const startOthers = (): WorkerHandle[] => [
    ...workersOf('threads').map((worker) => startPooled(spec, worker, 'threads')),
    ...workersOf('fork').map((worker) => startPooled(spec, worker, 'fork')),
    ...workersOf('spawn').map((worker) => startSpawned(spec, worker)),
  ]
  const [served, early, late] = [workersOf('forkserver'), workersOf('os-fork'), workersOf('fork-after-parallel')]
  if (served.length + early.length + late.length === 0) return runTogether(startOthers())
  if (served.length > 0 && hasHooksThread() && needsImport(spec, spec.file)) {
    const reason =
      "A fork(2) child cannot import the workload: it lacks the thread that runs module hooks, such as Yarn's. Use a .cjs workload."
    return report({ type: 'skipped', reason })
  }

  // Every fork comes before the first thread or child process, from a parent in the state that the kind asks for.
  const forker = new Forker(spec)
  const server = served.length > 0 ? await forker.forkServer(served) : null
  const workload = await loadWorkload(spec)
  if (!workload) return server?.wait()
  const forked: Forked[] = await forker.forkWorkers(early, workload)
  if (served.length + late.length > 0) await makeCalls(spec, workload, 0)
  forked.push(...(await forker.forkWorkers(late, workload)), ...(server?.start() ?? []))
  await runTogether([...forked.map((hold) => hold()), ...startOthers()])
  server?.wait()
  if (early.length + late.length > 0) await makeCalls(spec, workload, 0)
}
