import { createContraster } from '../diagnose/contrast.js'
import type { FaultLog } from '../diagnose/fault-log.js'
import { findCauses, type Sighting, statedCause } from '../diagnose/findings.js'
import type { Lab } from '../diagnose/lab.js'
import { reproduce } from '../diagnose/reproduce/reproduce.js'
import type { Cell } from '../model/cell.js'
import type { Cause, CheckSummary, RunResult } from '../model/result.js'
import { LOAD } from './load-workload.js'
import { isOwnCode, targetArguments } from './origin.js'
import { faultCount } from './plan.js'
import type { Target } from './target.js'
import { answerUses, type Untested } from './uses.js'

export interface Inquiry {
  /** The target as the user wrote it. */
  name: string
  target: Target
  loadFile: string
  binaries: string[]
  untested: Untested
  cells: Cell[]
  log: FaultLog
  lab: Lab
  say(message: string): void
}

/** Adds causes, workarounds, reproductions and the answer for each use to the grid's result. */
export async function conclude(result: RunResult, inquiry: Inquiry): Promise<RunResult> {
  const { name, target, loadFile, binaries, cells, log, lab } = inquiry
  const grid = cells.flatMap((cell) =>
    result.cells.filter(({ id }) => id === cell.id).map((ended) => ({ cell, result: ended })),
  )
  if (!lab.signal.aborted && result.cells.some(({ trials }) => faultCount(trials.outcomes) > 0)) {
    inquiry.say('Looking for causes, and confirming workarounds and reproductions')
  }
  const run = createContraster(lab, loadFile, grid)
  const { findings, hidden } = await findCauses(grid, { log, files: binaries, isOwn: isOwnCode(target.entry), run })

  const reported: CheckSummary['findings'] = []
  const causes = new Map<string, Cause>()
  for (const finding of [...findings, ...hidden]) {
    const { cause, sightings } = finding
    const earlier = reported.filter((other) => other.cause.code === cause.code).length
    const file = earlier === 0 ? cause.code : `${cause.code}-${earlier + 1}`
    const runFolder = result.folder
    const reproduction =
      runFolder === null ? null : await reproduce(finding, file, { target, binaries, lab, runFolder })
    const causeIn = (sighting: Sighting): Cause => ({ ...cause, ...statedCause(sighting, reproduction) })
    if (findings.includes(finding)) for (const sighting of sightings) causes.set(sighting.cell.id, causeIn(sighting))
    reported.push({
      cause: causeIn(sightings[0] as Sighting),
      cells: sightings.map(({ cell }) => cell.id),
      reproduction,
    })
  }

  const alsoSeen = reported
    .slice(findings.length)
    .map(
      ({ cause, cells: [id] }) =>
        `Other trials of ${id} ${cause.suspected ? 'may show' : 'show'} ${cause.code}. ${cause.evidence} Fix: ${cause.remedy}`,
    )
  const planned = cells.map(({ mode, workload }) => ({ mode, workload: workload.name }))
  return {
    ...result,
    cells: result.cells.map((cell) => ({ ...cell, cause: causes.get(cell.id) ?? cell.cause })),
    notices: [...result.notices, ...alsoSeen],
    check: {
      // A path such as "." would make a poor title for a package.
      target: target.name !== null && /^[./]+$/.test(name) ? target.name : name,
      specifier: target.name === null ? null : target.specifier,
      version: target.version,
      targetArguments: targetArguments(name, target, cells[0]?.sanitizer ?? null),
      esModule: loadFile.endsWith('.mjs'),
      binaries,
      callsTested: planned.some(({ workload }) => workload !== LOAD && !inquiry.untested.has(workload)),
      findings: reported,
      uses: answerUses(result.cells, planned, inquiry.untested),
    },
  }
}
