// The runs of a sweep of tests. Each runs only one test file, if it can.
import type { Cell } from '../../model/cell.js'
import type { Stack } from '../../model/stack.js'
import type { TrialResult } from '../../model/trial.js'
import { sweepLogOf } from '../../verdict/sweep-log.js'
import type { SweepProcess } from '../../verdict/sweep-process.js'
import { siftFaults } from '../../verdict/tests-faults.js'
import { changeFor, isTargets, oneAtATime } from '../../verdict/tests-reach.js'
import type { RunProcess } from '../sweep/sweeper.js'
import { sweepWith, withPatience } from '../sweep/trial.js'
import { runTests, type TestsRequest, type TestsRun } from './run.js'
import type { Survey } from './survey.js'

type Plan = Parameters<RunProcess>[0]

const MOST_COPIES = 20
const FAILS_UNSTOPPED =
  'The tests failed before they came to the remaining places, with no worker stopped. An earlier stop may have left something of theirs behind, outside the project.'

export function sweepTests(attempt: TestsRequest, survey: Survey): Promise<TrialResult> {
  const { cell, patienceMs } = withPatience(attempt.cell)
  const { files, first } = survey
  const stacks = new Map<SweepProcess, Stack[]>()
  /** The sites that each file is thought to come to. */
  const sitesOf = new Map<string, Set<string>>()

  async function run(plan: Plan, only?: string): Promise<SweepProcess> {
    const leavesOut = only === undefined ? survey.leavesOut : first.tests.filter(({ file }) => file !== only)
    // Under `node --test`, and under a runner that is not known, each file is a script of its own.
    const runners = survey.runners.filter(
      ({ script }) => only === undefined || script === only || !files.includes(script),
    )
    const changes = runners.flatMap((runner) => {
      const change = changeFor(runner, 'threads')
      return change && plan.wanted.length > 0 ? oneAtATime(runner, change) : (change ?? [])
    })
    // A runner starts a worker of its own only for another file.
    const hasOwnThreads = changes.some(({ hosted }) => hosted === undefined)
    const copies = Math.min(plan.workers.most - 1, MOST_COPIES)
    const repeats = hasOwnThreads && only !== undefined ? { file: only, copies } : undefined
    const sweep = { ...plan, patienceMs, files, mostStops: hasOwnThreads ? Math.max(1, copies) : plan.workers.most }
    const ran = await runTests({ ...attempt, cell }, { task: 'sweep', changes, leavesOut, repeats, sweep })
    const process = judgeRun(cell, plan, ran)
    stacks.set(process, ran.result.stacks)
    return process
  }

  async function list(plan: Plan): Promise<SweepProcess> {
    const listing = await run({ ...plan, wanted: [] })
    for (const [index, file] of files.entries())
      sitesOf.set(file, new Set(listing.reached[index + 1]?.map(({ id }) => id)))
    return listing
  }

  const launch: RunProcess = async (plan) => {
    if (plan.wanted.length === 0) return list(plan)
    // A replay begins with its recorded stops.
    if (sitesOf.size < files.length) await list(plan)
    const countIn = (file: string): number => plan.wanted.filter((id) => sitesOf.get(file)?.has(id)).length
    const likely = files.filter(countIn).sort((a, b) => countIn(b) - countIn(a))
    for (const file of likely) {
      const process = await run(plan, file)
      if (process.holds.length > 0 || process.faults.length > 0) return process
      for (const id of plan.wanted) sitesOf.get(file)?.delete(id)
    }
    // A site may need what another file did.
    const whole = await run(plan)
    if (whole.holds.length === 0 && whole.faults.length === 0 && whole.seen.mainExit?.exitCode !== 0)
      whole.seen.skipped ??= FAILS_UNSTOPPED
    return whole
  }
  return sweepWith(attempt.cell, attempt.trial, launch, async (process) => stacks.get(process) ?? [])
}

function judgeRun(cell: Cell, { by }: Plan, ran: TestsRun): SweepProcess {
  const { seen, result } = ran
  const visits = ran.visits.filter(({ site }) => isTargets(cell.target, site.frames[0].library))
  const log = sweepLogOf(visits)
  const holds = [...log.holds.values()]
  for (const { event, worker, tid } of visits) if (event === 'held') seen.participant(worker).tid = tid
  const stopped = result.faults.map((fault) =>
    fault.scene && holds.length > 0 ? { ...fault, scene: { ...fault.scene, interrupted: true } } : fault,
  )
  const { faults, mishaps } = siftFaults({ ...result, faults: stopped }, cell.mode, cell.target)
  if (faults.length === 0 && mishaps[0])
    seen.skipped ??= `No more workers were stopped, for a reason that was not traced to the addon: ${mishaps[0]}`
  // A fault may have needed the worker that followed the last stop.
  const loaders = ran.threads.filter(
    ({ threadId, binaries }) => threadId > 0 && binaries.some((file) => isTargets(cell.target, file)),
  )
  const workers = holds.length + Number(holds.length === 0 || loaders.length > holds.length)
  const stops = { by, sites: holds.map(({ site }) => site.id), workers }
  return { seen, evidence: [], reached: log.reached, holds, stops, faults, cannotShare: null }
}
