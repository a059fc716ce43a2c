// Diagnoses every failed cell of a grid, and groups the faults that share a cause.
import { MODES } from '../model/modes.js'
import type { Cause } from '../model/result.js'
import { LOAD } from '../model/target.js'
import type { ContrastRunner, FinishedCell } from './contrast.js'
import { type Diagnosis, diagnose } from './diagnose.js'
import { type Change, describeBinaries, type Symptoms } from './evidence.js'
import type { FaultLog } from './fault-log.js'
import { rateOf } from './rates.js'
import { stopOf } from './sweep.js'

/** One way in which one cell failed. */
export interface DiagnosedFault extends FinishedCell, Diagnosis {
  trial: Symptoms
}

export interface Finding {
  /** With the evidence of the first of `faults`. */
  cause: Cause
  /** One for each cell, with the best to reproduce first. */
  faults: DiagnosedFault[]
}

export interface Findings {
  findings: Finding[]
  /** A cell's result presents one trial. These are the known causes that showed only in other trials. */
  hidden: Finding[]
}

export interface FindingContext {
  log: FaultLog
  /** The binaries that the serial runs loaded. */
  files: string[]
  /** Whether the target is the user's own code. */
  isOwn: boolean
  run: ContrastRunner
}

export async function findCauses(grid: FinishedCell[], context: FindingContext): Promise<Findings> {
  const { log, files, run } = context
  const binaries = await describeBinaries(files)
  const main: DiagnosedFault[] = []
  const others: DiagnosedFault[] = []
  for (const finished of grid) {
    const faults: DiagnosedFault[] = []
    for (const trial of log.of(finished.result)) {
      const contrast = (change: Change) => run({ ...finished, trial }, change)
      faults.push({ ...finished, trial, ...(await diagnose({ mode: finished.cell.mode, trial, binaries, contrast })) })
    }
    // One bug can end trials in several ways, and only some leave evidence, so prefer a trial whose cause is known.
    const known = faults.filter(({ code }) => code !== 'unknown')
    const isAlike = (fault: DiagnosedFault) =>
      fault.trial.outcome === finished.result.outcome && isWhileLoading(fault) === isWhileLoading(faults[0] ?? fault)
    const lead = known.find(isAlike) ?? faults[0]
    if (lead !== undefined) main.push(lead)
    others.push(...known)
  }

  const findings = await group(main, context)
  const hidden = await group(
    others.filter(
      (other) => !main.some((fault) => fault.code === other.code && isWhileLoading(fault) === isWhileLoading(other)),
    ),
    context,
  )
  return { findings, hidden }
}

/** A diagnosis as reports state it: a suspicion if its contrast run or its reproduction did not confirm it. */
export function statedCause(
  { code, evidence, doubt, condition, trial }: Diagnosis & { trial?: Symptoms },
  reproduction: { failures: number } | null = null,
): Pick<Cause, 'code' | 'evidence' | 'suspected' | 'condition'> {
  // A script can only aim at the site where a sweep held its worker, so a miss says nothing against the cause.
  const isUnreproduced = code !== 'unknown' && !(trial && stopOf(trial)) && reproduction?.failures === 0
  const doubts = [
    ...(doubt === null ? [] : [doubt]),
    ...(isUnreproduced ? ['Its reproduction did not show the fault.'] : []),
  ]
  return { code, evidence: [evidence, ...doubts].join(' '), suspected: doubts.length > 0, condition }
}

/** Such faults fail a run only with --strict, so they never share a finding with others. */
const isWhileLoading = ({ condition }: Diagnosis): boolean => condition === 'stopped-while-loading'

/** Most addons have such a fault, and it does not fail the run. So few further trials are spent on it. */
export const isMinor = (fault: DiagnosedFault): boolean => isWhileLoading(fault) && fault.result.ok

/** Faults with the same known cause make one finding. Those of unknown cause are grouped by outcome and signal. */
async function group(faults: DiagnosedFault[], { isOwn }: FindingContext): Promise<Finding[]> {
  const groups = new Map<string, Map<string, DiagnosedFault>>()
  for (const fault of faults) {
    const kind = fault.code === 'unknown' ? `${fault.trial.outcome} ${fault.trial.signal}` : fault.code
    const key = `${kind} ${isWhileLoading(fault)}`
    groups.set(key, (groups.get(key) ?? new Map()).set(fault.cell.id, fault))
  }
  const findings: Finding[] = []
  for (const byCell of groups.values()) {
    const ranked = [...byCell.values()].sort(bestFirst)
    const lead = ranked[0] as DiagnosedFault
    const workloadThrows = ranked.some(
      ({ cell, trial }) =>
        MODES[cell.mode].isBaseline &&
        cell.workload.name !== LOAD &&
        trial.outcome === 'failed' &&
        cell.sanitizer === null,
    )
    const situation = { isOwn, workloadThrows, mayBeWorkload: lead.trial.faults[0]?.suspected === true }
    const cause = { ...statedCause(lead), ...(await lead.advise(situation, !isMinor(lead))) }
    findings.push({ cause, faults: ranked })
  }
  return findings
}

/**
 * Puts confirmed faults first, then those of plain use, the most frequent, those that name a call that failed, and those
 * of `load`, whose script is the shortest. Ties keep the grid's order, which has the simpler modes first.
 */
function bestFirst(a: DiagnosedFault, b: DiagnosedFault): number {
  const isLoad = ({ cell }: DiagnosedFault) => Number(cell.workload.name === LOAD)
  const isDoubted = ({ doubt }: DiagnosedFault) => Number(doubt !== null)
  const namesCall = ({ trial }: DiagnosedFault) => Number(Boolean(stopOf(trial)?.failedCall))
  const needsStop = ({ condition }: DiagnosedFault) => Number(condition !== null)
  return (
    isDoubted(a) - isDoubted(b) ||
    needsStop(a) - needsStop(b) ||
    rateOf(b.result) - rateOf(a.result) ||
    namesCall(b) - namesCall(a) ||
    isLoad(b) - isLoad(a)
  )
}
