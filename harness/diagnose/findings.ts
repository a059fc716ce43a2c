import { inspectBinary } from '../host/elf.js'
import type { Cause } from '../model/result.js'
import { LOAD } from '../packages/load-workload.js'
import { chooseRemedy, chooseWorkaround } from './causes/advice.js'
import type { Binary, Change, Symptoms } from './causes/evidence.js'
import { type Diagnosis, diagnose } from './causes/rules.js'
import { type Contraster, type Failing, rateOf } from './contrast.js'
import type { FaultLog } from './fault-log.js'

/** One way in which one cell failed. */
export interface Sighting extends Failing, Diagnosis {
  trial: Symptoms
}

export interface Finding {
  /** As its first sighting shows it. */
  cause: Cause
  /** One a cell, the best to reproduce first. */
  sightings: Sighting[]
}

export interface Findings {
  findings: Finding[]
  /** Known causes that only showed in trials which no cell's result presents. */
  hidden: Finding[]
}

export interface Investigation {
  log: FaultLog
  /** The binaries that the serial runs loaded. */
  files: string[]
  /** Whether the target is the user's own code. */
  isOwn: boolean
  run: Contraster
}

export async function findCauses(grid: Failing[], investigation: Investigation): Promise<Findings> {
  const { log, files, run } = investigation
  const binaries = await Promise.all(files.map(describeBinary))
  const main: Sighting[] = []
  const others: Sighting[] = []
  for (const failing of grid) {
    const sightings: Sighting[] = []
    for (const trial of log.of(failing.result)) {
      const contrast = (change: Change) => run({ ...failing, trial }, change)
      sightings.push({ ...failing, trial, ...(await diagnose({ mode: failing.cell.mode, trial, binaries, contrast })) })
    }
    // One fault can end in several ways, and not all of them leave evidence.
    const known = sightings.filter(({ code }) => code !== 'unknown')
    const lead = known.find(({ trial }) => trial.outcome === failing.result.outcome) ?? sightings[0]
    if (lead !== undefined) main.push(lead)
    others.push(...known)
  }

  const findings = await group(main, investigation)
  const hidden = await group(
    others.filter(({ code }) => !main.some((sighting) => sighting.code === code)),
    investigation,
  )
  return { findings, hidden }
}

/** What a sighting shows. It is a suspicion if its contrast run, or the finding's reproduction, did not confirm it. */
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
async function group(sightings: Sighting[], { run, isOwn }: Investigation): Promise<Finding[]> {
  const groups = new Map<string, Map<string, Sighting>>()
  for (const sighting of sightings) {
    const key = sighting.code === 'unknown' ? `${sighting.trial.outcome} ${sighting.trial.signal}` : sighting.code
    groups.set(key, (groups.get(key) ?? new Map()).set(sighting.cell.id, sighting))
  }
  const findings: Finding[] = []
  for (const byCell of groups.values()) {
    const ranked = [...byCell.values()].sort(bestFirst)
    const lead = ranked[0] as Sighting
    const contrast = (change: Change) => run(lead, change)
    const workaround = await chooseWorkaround(lead.code, { mode: lead.cell.mode, contrast })
    const workloadThrows = ranked.some(
      ({ cell, trial }) =>
        cell.mode === 'serial' && cell.workload.name !== LOAD && trial.outcome === 'failed' && cell.sanitizer === null,
    )
    const remedy = chooseRemedy(lead.code, { isOwn, workloadThrows })
    const cause = { ...statedCause(lead), remedy, workaround }
    findings.push({ cause, sightings: ranked })
  }
  return findings
}

/** Confirmed ones; the most frequent; then `load`, whose script is the shortest. The sort is stable, so simpler modes stay first. */
function bestFirst(a: Sighting, b: Sighting): number {
  const isLoad = ({ cell }: Sighting) => Number(cell.workload.name === LOAD)
  const isDoubted = ({ doubt }: Sighting) => Number(doubt !== null)
  return isDoubted(a) - isDoubted(b) || rateOf(b.result) - rateOf(a.result) || isLoad(b) - isLoad(a)
}
