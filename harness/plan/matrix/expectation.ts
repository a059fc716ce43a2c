import type { ResolvedBackend, ResolvedRule } from '../../model/config.js'
import { MODES, type ModeName, type WorkerKind } from '../../model/modes.js'
import type { Expectation } from '../../model/outcome.js'

interface Position {
  backend: ResolvedBackend
  mode: ModeName
  workload: string
  workers: number
  plan: WorkerKind[] | null
}

/** What a cell must do: the last rule that names it, else what follows from its backend's declared safety. */
export function expectationOf(cell: Position, rules: ResolvedRule[]): Expectation {
  return rules.findLast((rule) => applies(rule, cell))?.expected ?? derive(cell)
}

function applies({ backends, modes, workloads }: ResolvedRule, cell: Position): boolean {
  return (
    (backends?.includes(cell.backend.name) ?? true) &&
    (modes?.includes(cell.mode) ?? true) &&
    (workloads?.includes(cell.workload) ?? true)
  )
}

function derive(cell: Position): Expectation {
  const { threadUnsafe, forkUnsafe } = cell.backend
  const threads = workersWith('concurrentThreads', cell)
  const children = workersWith('forksAfterCall', cell)
  const broken = [
    ...(forkUnsafe && children.length > 0 ? [narrow(forkUnsafe, children, cell)] : []),
    ...(threadUnsafe && threads.length > 1 ? [narrow(threadUnsafe, threads, cell)] : []),
  ]
  // A fault that must occur comes first, since that is the one that reports show.
  const [first, ...others] = broken.sort((a, b) => Number(a.sometimes ?? false) - Number(b.sometimes ?? false))
  if (first === undefined) return { outcome: 'passed' }
  return others.length > 0 ? { ...first, or: others } : first
}

function workersWith(trait: 'concurrentThreads' | 'forksAfterCall', { mode, plan, workers }: Position): number[] {
  return Array.from({ length: workers }, (_, worker) => worker).filter((worker) => MODES[plan?.[worker] ?? mode][trait])
}

/** In a mix, "a worker" and "all workers" mean those that break the rule. */
function narrow(expected: Expectation, workers: number[], { plan }: Position): Expectation {
  return plan !== null && (expected.in === 'worker' || expected.in === 'all-workers')
    ? { ...expected, workers }
    : expected
}
