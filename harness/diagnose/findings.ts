import { inspectBinary } from '../host/elf.js'
import type { Cause } from '../model/result.js'
import { chooseRemedy, chooseWorkaround } from './causes/advice.js'
import type { Binary, Change, Symptoms } from './causes/evidence.js'
import { type Diagnosis, diagnose } from './causes/rules.js'
import type { ContrastRunner, FinishedCell } from './contrast.js'
import type { FaultLog } from './fault-log.js'
import { rateOf } from './rates.js'
import { LOAD } from './target.js'

/** One way in which one cell failed. */
export interface DiagnosedFault extends FinishedCell, Diagnosis {
  trial: Symptoms
}

export interface Finding {
  /** As its first fault shows it. */
  cause: Cause
  /** One a cell, the best to reproduce first. */
  faults: DiagnosedFault[]
}

export interface Findings {
  findings: Finding[]
  /** Known causes that only showed in trials which no cell's result presents. */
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
  const binaries = await Promise.all(files.map(describeBinary))
  const main: DiagnosedFault[] = []
  const others: DiagnosedFault[] = []
  for (const finished of grid) {
    const faults: DiagnosedFault[] = []
    for (const trial of log.of(finished.result)) {
      const contrast = (change: Change) => run({ ...finished, trial }, change)
      faults.push({ ...finished, trial, ...(await diagnose({ mode: finished.cell.mode, trial, binaries, contrast })) })
    }
    // One fault can end in several ways, and not all of them leave evidence.
    const known = faults.filter(({ code }) => code !== 'unknown')
    const lead = known.find(({ trial }) => trial.outcome === finished.result.outcome) ?? faults[0]
    if (lead !== undefined) main.push(lead)
    others.push(...known)
  }

  const findings = await group(main, context)
  const hidden = await group(
    others.filter(({ code }) => !main.some((fault) => fault.code === code)),
    context,
  )
  return { findings, hidden }
}

/** What a fault shows. It is a suspicion if its contrast run, or the finding's reproduction, did not confirm it. */
export function statedCause(
  { code, evidence, doubt }: Diagnosis,
  reproduction: { failures: number } | null = null,
): Pick<Cause, 'code' | 'evidence' | 'suspected'> {
  const isUnreproduced = code !== 'unknown' && reproduction?.failures === 0
  const doubts = [
    ...(doubt === null ? [] : [doubt]),
    ...(isUnreproduced ? ['Its reproduction did not show the fault.'] : []),
  ]
  return { code, evidence: [evidence, ...doubts].join(' '), suspected: doubts.length > 0 }
}

async function describeBinary(file: string): Promise<Binary> {
  return { file, ...((await inspectBinary(file)) ?? { nodelete: null, exported: [], imported: [] }) }
}

/** Sightings with one known cause are one finding; unknown ones are if they ended alike. */
async function group(faults: DiagnosedFault[], { run, isOwn }: FindingContext): Promise<Finding[]> {
  const groups = new Map<string, Map<string, DiagnosedFault>>()
  for (const fault of faults) {
    const key = fault.code === 'unknown' ? `${fault.trial.outcome} ${fault.trial.signal}` : fault.code
    groups.set(key, (groups.get(key) ?? new Map()).set(fault.cell.id, fault))
  }
  const findings: Finding[] = []
  for (const byCell of groups.values()) {
    const ranked = [...byCell.values()].sort(bestFirst)
    const lead = ranked[0] as DiagnosedFault
    const contrast = (change: Change) => run(lead, change)
    const workaround = await chooseWorkaround(lead.code, { mode: lead.cell.mode, contrast })
    const workloadThrows = ranked.some(
      ({ cell, trial }) =>
        cell.mode === 'serial' && cell.workload.name !== LOAD && trial.outcome === 'failed' && cell.sanitizer === null,
    )
    const remedy = chooseRemedy(lead.code, { isOwn, workloadThrows })
    const cause = { ...statedCause(lead), remedy, workaround }
    findings.push({ cause, faults: ranked })
  }
  return findings
}

/** Confirmed ones; the most frequent; then `load`, whose script is the shortest. The sort is stable, so simpler modes stay first. */
function bestFirst(a: DiagnosedFault, b: DiagnosedFault): number {
  const isLoad = ({ cell }: DiagnosedFault) => Number(cell.workload.name === LOAD)
  const isDoubted = ({ doubt }: DiagnosedFault) => Number(doubt !== null)
  return isDoubted(a) - isDoubted(b) || rateOf(b.result) - rateOf(a.result) || isLoad(b) - isLoad(a)
}
