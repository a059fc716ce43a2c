import { faultCount } from '../diagnose/rates.js'
import { LOAD } from '../diagnose/target.js'
import { type ModeName, modesWhere } from '../model/modes.js'
import type { CellResult, CheckSummary } from '../model/result.js'
import type { UseId } from '../model/uses.js'

type Answer = CheckSummary['uses'][number]
type Judged = Pick<CellResult, 'mode' | 'workload' | 'trials'>

const TITLES: Partial<Record<UseId, string>> = {
  'vitest-threads': 'Vitest threads',
  'vitest-forks': 'Vitest forks',
  jest: 'Jest',
  'worker-pool': 'Worker pools that recycle or terminate workers',
  'child-process': 'Child processes',
}

/** A use is clear only if all of its `modes` ran clean. A fault in one of `also` counts against it too. */
const USES = (Object.keys(TITLES) as UseId[]).map((id) => ({
  use: TITLES[id] as string,
  modes: modesWhere(({ uses }) => uses.neededBy.includes(id)),
  also: modesWhere(({ uses }) => uses.alsoCountsAgainst.includes(id)),
}))

/** The workloads whose trials say nothing about the target, each with the reason, such as `never loaded the target`. */
export type Untested = Map<string, string>

/** What the cells mean for each way that people run code. `planned` also holds the cells that got no result. */
export function answerUses(
  cells: Judged[],
  planned: Pick<Judged, 'mode' | 'workload'>[],
  untested: Untested = new Map(),
): Answer[] {
  const workloads = [...new Set(planned.map(({ workload }) => workload))]
  const calling = workloads.filter((name) => name !== LOAD)
  // Trials that only load are no evidence about calls, so they are counted only if there are no others.
  const candidates = calling.length > 0 ? calling : workloads
  const counted = candidates.filter((name) => !untested.has(name))
  const required = workloads.filter((name) => !untested.has(name))
  return USES.map(({ use, modes, also }) => {
    const faulty = [...modes, ...also].flatMap((mode) => [
      ...describeFaults(
        mode,
        cells.filter(({ workload }) => workload !== LOAD),
        '',
      ),
      ...describeFaults(
        mode,
        cells.filter(({ workload }) => workload === LOAD),
        calling.length > 0 ? ' (loading only)' : '',
      ),
    ])
    if (faulty.length > 0) return { use, verdict: 'faults', detail: faulty.join(', ') }
    if (counted.length === 0) {
      return {
        use,
        verdict: 'not-tested',
        detail: candidates.map((name) => `"${name}" ${untested.get(name)}`).join(', '),
      }
    }

    const missing = modes.filter((mode) => required.some((name) => passes(cells, mode, name) === 0))
    if (missing.length > 0) return { use, verdict: 'not-tested', detail: `no result for ${missing.join(', ')}` }
    const evidence = cells.filter(({ mode, workload }) => modes.includes(mode) && counted.includes(workload))
    const trials = sum(evidence.map(({ trials }) => (trials.outcomes.passed ?? 0) - (trials.betweenCalls ?? 0)))
    const scope = calling.length === 0 ? '; loading only' : ''
    return { use, verdict: 'no-faults-seen', detail: `0 of ${trials} trials in ${modes.join(', ')}${scope}` }
  })
}

function describeFaults(mode: ModeName, cells: Judged[], scope: string): string[] {
  const faulty = cells.filter((cell) => cell.mode === mode && faultCount(cell.trials.outcomes) > 0)
  const faults = sum(faulty.map(({ trials }) => faultCount(trials.outcomes)))
  return faults === 0 ? [] : [`${mode} ${faults} of ${sum(faulty.map(({ trials }) => trials.total))}${scope}`]
}

function passes(cells: Judged[], mode: ModeName, workload: string): number {
  const chosen = cells.filter((cell) => cell.mode === mode && cell.workload === workload)
  return sum(chosen.map(({ trials }) => trials.outcomes.passed ?? 0))
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0)
}
