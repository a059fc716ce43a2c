import type { Cause } from '../model/result.js'
import { inspectBinary } from '../supervisor/elf.js'
import { ADVICE, chooseWorkaround } from './causes/advice.js'
import type { Binary, Change, Symptoms } from './causes/evidence.js'
import { type Diagnosis, diagnose } from './causes/rules.js'
import { type Contraster, type Failing, rateOf } from './contrast.js'
import type { FaultLog } from './fault-log.js'
import { LOAD } from './load-workload.js'

/** One way in which one cell failed. */
export interface Sighting extends Failing, Diagnosis {
  trial: Symptoms
}

export interface Finding {
  cause: Cause
  /** One a cell, the best to reproduce first. */
  sightings: Sighting[]
}

export interface Findings {
  findings: Finding[]
  /** The main cause of each failing cell, by id. */
  causes: Map<string, Cause>
  /** Known causes that only showed in trials which no cell's result presents. */
  hidden: Finding[]
}

export async function findCauses(grid: Failing[], log: FaultLog, files: string[], run: Contraster): Promise<Findings> {
  const binaries = await Promise.all(files.map(describeBinary))
  const main: Sighting[] = []
  const others: Sighting[] = []
  for (const failing of grid) {
    const sightings: Sighting[] = []
    for (const trial of log.of(failing.result)) {
      const contrast = (change: Change) => run(failing, change)
      sightings.push({ ...failing, trial, ...(await diagnose({ mode: failing.cell.mode, trial, binaries, contrast })) })
    }
    // One fault can end in several ways, and not all of them leave evidence.
    const known = sightings.filter(({ code }) => code !== 'unknown')
    const lead = known.find(({ trial }) => trial.outcome === failing.result.outcome) ?? sightings[0]
    if (lead !== undefined) main.push(lead)
    others.push(...known)
  }

  const findings = await group(main, run)
  const hidden = await group(
    others.filter(({ code }) => !main.some((sighting) => sighting.code === code)),
    run,
  )
  const causes = findings.flatMap(({ cause, sightings }) =>
    sightings.map(({ cell, evidence }): [string, Cause] => [cell.id, { ...cause, evidence }]),
  )
  return { findings, causes: new Map(causes), hidden }
}

async function describeBinary(file: string): Promise<Binary> {
  return { file, ...((await inspectBinary(file)) ?? { nodelete: null, exported: [], imported: [] }) }
}

/** Sightings with one known cause are one finding; unknown ones are if they ended alike. */
async function group(sightings: Sighting[], run: Contraster): Promise<Finding[]> {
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
    const cause = { code: lead.code, evidence: lead.evidence, remedy: ADVICE[lead.code].remedy, workaround }
    findings.push({ cause, sightings: ranked })
  }
  return findings
}

/** The most frequent; then `load`, whose script is the shortest. The sort is stable, so simpler modes stay first. */
function bestFirst(a: Sighting, b: Sighting): number {
  const isLoad = ({ cell }: Sighting) => Number(cell.workload.name === LOAD)
  return rateOf(b.result) - rateOf(a.result) || isLoad(b) - isLoad(a)
}
