// One trial of a sweep: as many processes as it takes, and one result.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { SWEEP_PLAN_FILE, type SweepPlan, TMP_FOLDER } from '../../cell/protocol.js'
import { callsV8 } from '../../host/elf.js'
import type { Host } from '../../host/host.js'
import { whyNoWatcher } from '../../host/watcher.js'
import type { Cell } from '../../model/cell.js'
import { noticesOf } from '../../model/notices.js'
import type { NapiCall } from '../../model/sweep.js'
import type { TrialResult } from '../../model/trial.js'
import { instrumentStacks } from '../../verdict/evidence.js'
import { type Site, sweepLogOf } from '../../verdict/sweep-log.js'
import { judgeSweepProcess, type SweepProcess } from '../../verdict/sweep-process.js'
import { judgeSweep } from '../../verdict/sweep-result.js'
import { unstarted } from '../../verdict/trial.js'
import { removeArea } from '../area.js'
import { withWorkloadLoads } from '../failed-loads/explain.js'
import { watcherRecords } from '../instruments/watcher.js'
import { describePlaces } from '../instruments/watcher-places.js'
import { type LaunchRequest, launchCell } from '../launch.js'
import { gatherLoads } from '../loads.js'
import { describeStacks } from '../stacks.js'
import { unmadeChecks } from '../unmade-checks.js'
import { withRealPaths } from '../view/copies.js'
import { type RunProcess, Sweeper } from './sweeper.js'

export async function runSweep(host: Host, attempt: Omit<LaunchRequest, 'spec'>, trial: number): Promise<TrialResult> {
  const { cell, bundle } = attempt
  return sweepWith(cell, trial, createLauncher(host, attempt, trial), async ({ evidence, seen }) => [
    ...instrumentStacks(evidence),
    ...(await describeStacks(seen, bundle)),
  ])
}

/** No worker starts after the first half of a timeout, so each has at least a whole one. */
export function withPatience(cell: Cell): { cell: Cell; patienceMs: number } {
  const { limits, instruments = [] } = cell
  const patienceMs = limits.timeoutMs / 2
  const longer = { ...limits, timeoutMs: limits.timeoutMs + patienceMs }
  return { cell: { ...cell, instruments: [...instruments, 'watcher'], limits: longer }, patienceMs }
}

export async function sweepWith(
  cell: Cell,
  trial: number,
  launcher: RunProcess,
  stacksOf: (process: SweepProcess) => Promise<TrialResult['stacks']>,
): Promise<TrialResult> {
  const unavailable = whyNoWatcher(cell.runtime.path)
  if (unavailable !== null) return unstarted(cell, trial, unavailable)
  const sweeper = new Sweeper(launcher)
  await sweeper.run(cell.sweep ?? {})

  const { coverage, processes, endedBy } = sweeper
  const fatal = [...coverage.fatal.values()]
  const stacks = new Map<SweepProcess, TrialResult['stacks']>()
  for (const process of [...(endedBy ? [endedBy] : []), ...fatal.map((each) => each.process)]) {
    stacks.set(process, await stacksOf(process))
  }
  const notices = processes.flatMap(({ seen, evidence }) => [
    ...unmadeChecks(cell, seen),
    ...evidence.flatMap(noticesOf),
  ])
  return judgeSweep(cell, trial, {
    ...{ coverage, processes, endedBy, stacks },
    describe: await describeCalls(fatal.flatMap(({ hold }) => [hold.site, ...(hold.failed ? [hold.failed] : [])])),
    usingV8: await usingV8([...new Set(processes.flatMap(({ seen }) => [...seen.binaries]))]),
    notices: [...sweeper.notices, ...notices],
  })
}

function createLauncher(host: Host, attempt: Omit<LaunchRequest, 'spec'>, trial: number): RunProcess {
  const { cell, patienceMs } = withPatience(attempt.cell)
  let count = 0
  return async (plan) => {
    const folder = join(attempt.folder, String(count++))
    mkdirSync(join(folder, TMP_FOLDER), { recursive: true })
    writeFileSync(join(folder, SWEEP_PLAN_FILE), JSON.stringify({ ...plan, patienceMs } satisfies SweepPlan))
    const launched = await launchCell(host, { ...attempt, cell, folder, spec: { trial } })
    const log = sweepLogOf(withRealPaths(watcherRecords(folder, 'sweep')))
    // A worker that was stopped may not have come to load its binary.
    const loads = log.holds.size === 0 ? gatherLoads(cell, launched.seen, folder) : null
    if (!attempt.keep) removeArea(folder)
    const judged = judgeSweepProcess(cell, plan.by, { ...launched, log, loads })
    return { ...judged, faults: await withWorkloadLoads(cell, launched.seen, judged.faults) }
  }
}

/** Reads each binary once for all the sites, and gives a function that describes any of them. */
async function describeCalls(sites: Site[]): Promise<(site: Site) => NapiCall> {
  const places = sites.flatMap(({ frames }) => frames)
  const { frames } = await describePlaces(places)
  const texts = new Map(places.map((place, index) => [place, frames[index] as string]))
  return (site) => ({ name: site.name, frames: site.frames.flatMap((place) => texts.get(place) ?? []) })
}

async function usingV8(binaries: string[]): Promise<string[]> {
  const answers = await Promise.all(binaries.map(callsV8))
  return binaries.filter((_, index) => answers[index])
}
