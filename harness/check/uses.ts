import type { ModeName } from '../model/modes.js'
import type { CellResult, CheckSummary } from '../model/result.js'
import { LOAD } from './load-workload.js'
import { faultCount } from './plan.js'

type Answer = CheckSummary['uses'][number]
type Judged = Pick<CellResult, 'mode' | 'workload' | 'trials'>

/** A use is clear only if all of its `modes` ran clean. A fault in one of `also` counts against it too. */
const USES: { use: string; modes: ModeName[]; also: ModeName[] }[] = [
  { use: 'Vitest threads', modes: ['threads', 'sequential', 'terminate'], also: ['serial'] },
  { use: 'Vitest forks', modes: ['fork'], also: ['serial'] },
  { use: 'Jest', modes: ['fork', 'reevaluate'], also: ['serial'] },
  {
    use: 'Worker pools that recycle or terminate workers',
    modes: ['threads', 'main-first', 'sequential', 'terminate', 'exit-busy', 'worker-throw'],
    also: ['serial'],
  },
  { use: 'Child processes', modes: ['fork'], also: ['serial', 'spawn'] },
]

/** What the cells mean for each way that people run code. `planned` also holds the cells that got no result. */
export function answerUses(cells: Judged[], planned: Pick<Judged, 'mode' | 'workload'>[]): Answer[] {
  const workloads = [...new Set(planned.map(({ workload }) => workload))]
  return USES.map(({ use, modes, also }) => {
    const relevant = cells.filter(({ mode }) => modes.includes(mode) || also.includes(mode))
    const faulty = [...modes, ...also].flatMap((mode) => describeFaults(mode, relevant))
    if (faulty.length > 0) return { use, verdict: 'faults', detail: faulty.join(', ') }

    const missing = modes.filter((mode) => workloads.some((name) => passes(relevant, mode, name) === 0))
    if (missing.length > 0) return { use, verdict: 'not-tested', detail: `no result for ${missing.join(', ')}` }
    const trials = sum(modes.map((mode) => passes(relevant, mode)))
    const scope = workloads.every((name) => name === LOAD) ? '; loading only' : ''
    return { use, verdict: 'no-faults-seen', detail: `0 of ${trials} trials in ${modes.join(', ')}${scope}` }
  })
}

function describeFaults(mode: ModeName, cells: Judged[]): string[] {
  const faulty = cells.filter((cell) => cell.mode === mode && faultCount(cell.trials.outcomes) > 0)
  const faults = sum(faulty.map(({ trials }) => faultCount(trials.outcomes)))
  return faults === 0 ? [] : [`${mode} ${faults} of ${sum(faulty.map(({ trials }) => trials.total))}`]
}

function passes(cells: Judged[], mode: ModeName, workload?: string): number {
  const chosen = cells.filter((cell) => cell.mode === mode && cell.workload === (workload ?? cell.workload))
  return sum(chosen.map(({ trials }) => trials.outcomes.passed ?? 0))
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}
