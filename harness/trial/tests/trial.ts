// One trial of a cell whose workload is a project's tests.
import { whyNoGuardedHeap } from '../../host/guarded-heap.js'
import { whyNoWatcher } from '../../host/watcher.js'
import { type Cell, sanitizersOf } from '../../model/cell.js'
import { MODES } from '../../model/modes.js'
import { withNotices } from '../../model/notices.js'
import { type Placement, TESTS_MODES, type TestsMode } from '../../model/tests.js'
import type { Fault, TrialResult } from '../../model/trial.js'
import { siftFaults } from '../../verdict/tests-faults.js'
import { changeFor, isTargets, ranIn } from '../../verdict/tests-reach.js'
import { unstarted } from '../../verdict/trial.js'
import { judge } from '../../verdict/verdict.js'
import { takesNotes } from '../command/notes.js'
import { foldersAround } from '../view/around.js'
import { isWithin, projectsAround, realPath } from '../view/projects.js'
import { findRace, withOnly } from './race.js'
import { type RunOrders, runTests, type TestsRequest, type TestsRun } from './run.js'
import { type Memo, type Survey, surveyOf } from './survey.js'
import { sweepTests } from './sweep.js'

const LEAST_TIMEOUT_MS = 30_000
/** How many times longer than in the survey a run may take. It may be two copies, under stress. */
const SLOWDOWN = 15

const PLACES: Record<Placement, string> = {
  unchanged: 'as they are',
  processes: 'on a main thread',
  contexts: 'in vm contexts',
  threads: 'in worker threads',
  together: 'beside a copy of themselves in another worker thread',
}
const NO_CONTEXTS = 'Only Jest and Vitest run tests in vm contexts. Add a workload that exports a function.'

export async function runTestsTrial(given: TestsRequest, memo: Memo): Promise<TrialResult> {
  const { cell, trial } = given
  const mode = TESTS_MODES[cell.mode] as TestsMode
  if (!takesNotes({ ...(process.env as Record<string, string>), ...cell.backend.env }))
    return unstarted(cell, trial, "With ISOMATRIX_NOTES=off, the tests' calls cannot be followed.")
  const survey = await surveyOf(given, memo)
  const result = await runSurveyed({ ...given, cell: fitted(cell, mode, survey) }, mode, survey, memo)
  const faults = result.faults.map(withoutRunner)
  const sweep = result.sweep && {
    ...result.sweep,
    faults: result.sweep.faults.map((stop) => ({ ...stop, faults: stop.faults.map(withoutRunner) })),
  }
  const shown = { ...(faults[0] && { scene: faults[0].scene, testFile: faults[0].testFile }), ...(sweep && { sweep }) }
  return { ...result, ...shown, faults, tests: survey.reach }
}

async function runSurveyed(attempt: TestsRequest, mode: TestsMode, survey: Survey, memo: Memo): Promise<TrialResult> {
  const { cell, trial } = attempt
  const { first, runners, leavesOut } = survey
  const { placement } = mode
  const untested = (why: string, run?: TestsRun): TrialResult => {
    const { stdout = '', stderr = '', durationMs = 0 } = run?.result ?? {}
    return {
      ...unstarted(cell, trial, why),
      stdout,
      stderr,
      durationMs,
      exitCode: run?.seen.mainExit?.exitCode ?? null,
    }
  }
  // A rare fault of the survey may not come again, so the mode that is most like that run reports it.
  const isSweep = MODES[cell.mode].sweeps === true
  const surveyed = runners.some(({ inThreads }) => inThreads) ? 'threads' : 'processes'
  const isLikeSurvey = runners.length === 0 || placement === 'unchanged' || placement === surveyed
  const early = survey.runs
    .map((run) => judgeRun(cell, trial, run))
    .find(({ faults }) => faults.some(({ outcome }) => outcome !== 'exited'))
  if (early && trial === 0 && isLikeSurvey && !isSweep) return early
  // A run that is stopped halfway could leave another project's files changed.
  const projects = projectsAround(foldersAround(cell))
  const outside = survey.files.find((file) => !projects.some(({ root }) => isWithin(realPath(file), root)))
  if (outside) return untested(`${outside} lies outside this project. Run isomatrix in the project of the tests.`)
  // Tests may be meant to do without an addon, as on a backend of plain JavaScript.
  const needsNoCalls = cell.target === undefined && placement === 'unchanged'
  if (runners.length === 0 && !needsNoCalls) return untested(whyNoCalls(cell, survey), first)

  const changes = runners.flatMap((runner) => changeFor(runner, placement) ?? [])
  if (changes.length === 0 && !needsNoCalls)
    return withNotices(untested(NO_CONTEXTS), [{ code: 'runner-lacks-mode', data: null }])
  if (isSweep) {
    const swept = await sweepTests(attempt, survey)
    const isOnlyLoading = swept.outcome === 'passed' && swept.sweep?.sites.inCalls === 0 && !cell.sweep?.only
    return isOnlyLoading ? untested('In a worker thread, the tests made no call that reached Node-API.') : swept
  }
  const run = await runTests(attempt, { task: mode.hasVisitor ? 'visit' : 'run', changes, leavesOut })
  const result = judgeRun(cell, trial, run)
  if (result.faults.length > 0) return result
  const where = `${PLACES[placement]}${mode.hasVisitor ? ' after another thread has loaded the addon' : ''}${cell.command?.stress ? ', under stress' : ''}`
  const [mishap] = siftFaults(run.result, cell.mode, cell.target).mishaps
  if (mishap) return untested(`The tests did not finish ${where}, and that was not traced to the addon: ${mishap}`, run)
  if (!didPass(run, survey)) {
    if (!didPass(first, survey))
      return untested('The tests fail by themselves. Make them pass, or leave out those that fail.', run)
    const passes = async (contrast?: RunOrders['contrast']): Promise<boolean> => {
      const again = await runTests(attempt, { task: 'run', changes, leavesOut, ...(contrast && { contrast }) })
      const isTelling = contrast === undefined || contrast.change === 'in-turn' || ranIn(mode, again, cell.target)
      return isTelling && again.result.outcome === 'passed' && didPass(again, survey)
    }
    const race = placement === 'together' && (await memo(`race ${cell.id}`, () => findRace(run, passes)))
    if (!race) return untested(`The tests fail ${where}, with no crash or report from the addon.`, run)
    const raced = withOnly((binary) => isTargets(cell.target, binary), { ...run.result, faults: [race] })
    return judgeRun(cell, trial, { ...run, result: raced })
  }
  if (!needsNoCalls && !ranIn(mode, run, cell.target))
    return untested(`The tests were not seen to load the addon ${where}.`, run)
  if (!mode.isStressed) return result
  if (!cell.command?.stress)
    return withNotices(result, [`The tests ran without stress. ${whyNoWatcher(cell.runtime.path)}`])
  const unguarded = checksMemory(cell) ? null : whyUnguarded(cell)
  return unguarded ? withNotices(result, [`The tests' use of memory was not checked. ${unguarded}`]) : result
}

/** A script may hide its runner's exit code, as a pipe does. A program that is no known runner may be meant to fail. */
function didPass(run: TestsRun, { first, runners }: Survey): boolean {
  const failedIn = ({ notes, seen }: TestsRun, some: Survey['runners']): number =>
    notes.filter(
      (note) =>
        note.type === 'process' &&
        some.some(({ script }) => script === note.script) &&
        seen.exits.get(note.pid)?.exitCode,
    ).length
  const unknown = runners.filter(({ runner }) => runner === null)
  return run.seen.mainExit?.exitCode === 0 && failedIn(run, runners) <= failedIn(first, unknown)
}

/** The run's result, with only the faults that are the addon's. */
function judgeRun(cell: Cell, trial: number, { result, seen }: TestsRun): TrialResult {
  const { faults, asides } = siftFaults(result, cell.mode, cell.target)
  const { scene: _, testFile: _file, ...rest } = result
  const { ok, outcome, signal, exitCode, phase, worker, message, mismatch } = judge(cell, trial, seen, faults)
  const verdict = { trial, ok, outcome, signal, exitCode, phase, worker, message, mismatch, faults }
  const notices = asides.map((text) => `Another addon of the tests had a fault, which does not count here: ${text}`)
  return withNotices({ ...rest, ...verdict, ...(faults.length === 0 && { stacks: [] }) }, notices)
}

function whyNoCalls({ target }: Cell, { first }: Survey): string {
  const hasLoaded = [...first.seen.binaries].some((file) => isTargets(target, file))
  const isCalled = first.notes.some((note) => note.type === 'call' && !note.isSetUp && isTargets(target, note.binary))
  const what = isCalled
    ? 'made no call of the addon themselves. Only their runner, or a thread that they started, did'
    : hasLoaded
      ? 'loaded the addon, and made no call that reached it'
      : 'never loaded the addon'
  return `The tests ${what}.${first.result.outcome === 'passed' ? '' : ` They did not pass: ${first.result.message}`}`
}

/** The cell with its mode's stress, as far as this machine has it, and a timeout that suits its tests. */
function fitted(cell: Cell, { isStressed }: TestsMode, { durationMs }: Survey): Cell {
  const timeoutMs = cell.chosenForUser?.timeout
    ? Math.max(LEAST_TIMEOUT_MS, SLOWDOWN * durationMs)
    : cell.limits.timeoutMs
  const timed = { ...cell, limits: { ...cell.limits, timeoutMs } }
  if (!isStressed || cell.command === undefined || whyNoWatcher(cell.runtime.path) !== null) return timed
  const heap = checksMemory(cell) || whyUnguarded(cell) !== null ? [] : (['heap'] as const)
  return {
    ...timed,
    instruments: [...(cell.instruments ?? []), 'napi', ...heap],
    command: { ...cell.command, stress: true },
  }
}

const checksMemory = (cell: Cell): boolean => sanitizersOf(cell).some((name) => name !== 'napi')

function whyUnguarded({ backend, runtime }: Cell): string | null {
  if (!(backend.env.LD_PRELOAD ?? process.env.LD_PRELOAD)) return whyNoGuardedHeap(runtime.path)
  return 'LD_PRELOAD is set, and may bring another allocator. Unset it, or add --sanitizer heap.'
}

/** The mode chose where the runner ran its tests, so a change to the runner's config would be no fix. */
const withoutRunner = (fault: Fault): Fault =>
  fault.scene ? { ...fault, scene: { ...fault.scene, test: null } } : fault
