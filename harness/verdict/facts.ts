// What was observed of one fault, in the same terms for a workload and for a command.
import { isEventLoopThread, isPoolThread } from '../host/runtime/node-symbols.js'
import type { Example, Need } from '../model/finding.js'
import { MODES, type ModeName, type ModeTraits } from '../model/modes.js'
import type { Outcome } from '../model/outcome.js'
import type { Stack } from '../model/stack.js'
import type { SweepFault } from '../model/sweep.js'
import type { Fault, TrialResult, WorkerResult } from '../model/trial.js'
import { addonIn, type InAddon } from './frames.js'

export interface Facts {
  fault: Fault
  /** The trial, with only what bears on this fault. */
  example: Example
  /** The thread that crashed, that a report is about, or that was stuck in an addon. */
  stack: Stack | null
  /** Where that thread was in an addon. */
  addon: InAddon | null
  threads: WorkerResult[]
  /** The binaries that had been loaded. Null if that is not known. */
  loaded: string[] | null
  /** Whether a worker was being stopped, or had been. */
  isStopping: boolean
  /** The stop that led to it, if a sweep made one. */
  stop: SweepFault | null
  setup: Treatment
}

/** What was being done to the code. */
export interface Treatment extends Pick<ModeTraits, 'concurrentThreads' | 'reevaluates' | 'pressure'> {
  workerThreads: boolean
  newRealms: boolean
}

type Threads = Pick<TrialResult, 'main' | 'workers'>
type ObservedTrial = Example & Threads

export const isFault = ({ outcome }: { outcome: Outcome }): boolean =>
  outcome !== 'passed' && outcome !== 'skipped' && outcome !== 'harness-error'

export const isHang = ({ outcome }: { outcome: Outcome }): boolean =>
  outcome === 'deadlocked' || outcome === 'timed-out' || outcome === 'lingered'

/** Whether native code called `exit` in the middle of a command's script. */
export const isQuit = ({ outcome, signal, exitCode }: Fault): boolean =>
  outcome === 'crashed' && signal === null && exitCode !== null
export const isEnding = ({ phase }: Pick<Fault, 'phase'>): boolean => phase === 'teardown' || phase === 'exit'

export const threadsOf = ({ main, workers }: Threads): WorkerResult[] => (main === null ? workers : [main, ...workers])

export const loadedIn = (trial: Threads): string[] => [...new Set(threadsOf(trial).flatMap((one) => one.binaries))]

export const runsJavaScript = (stack: Stack): boolean =>
  stack.worker !== undefined || isEventLoopThread(stack.nativeFrames)

export function factsOf(fault: Fault, trial: ObservedTrial, mode: ModeName): Facts {
  const { outcome, signal, exitCode, phase, worker, message, scene, testFile } = fault
  // Each fault of a sweep comes from a process of its own.
  const stop = trial.sweep?.faults.find(({ faults }) =>
    faults.some((one) => one.pid === fault.pid && one.message === message && one.condition === fault.condition),
  )
  const stacks = (stop ?? trial).stacks.filter((stack) => bearsOn(fault, stack))
  const stack = (isHang(fault) ? stuckInAddons(stacks)[0] : stacks.find((one) => !one.isBystander)) ?? null
  const traits = MODES[fault.inBaseline ? 'serial' : mode]
  const workerThreads = scene?.hasWorkers ?? (traits.workers === 'threads' || traits.workers === 'mixed')
  return {
    fault,
    example: {
      ...{ trial: trial.trial, outcome, signal, exitCode, phase, worker, message, faults: [fault], stacks },
      ...{ stdout: trial.stdout, stderr: (stop ?? trial).stderr, keptFolder: trial.keptFolder, scene, testFile },
      ...(trial.sweep && { sweep: { ...trial.sweep, faults: stop ? [stop] : [] } }),
    },
    stack,
    addon: addonIn(stack),
    threads: threadsOf(trial),
    loaded: scene ? scene.binaries : trial.main && loadedIn(trial),
    isStopping: scene?.interrupted ?? fault.condition !== undefined,
    stop: stop ?? null,
    setup: {
      workerThreads,
      concurrentThreads: scene ? workerThreads : traits.concurrentThreads,
      reevaluates: traits.reevaluates,
      newRealms: traits.newRealms === true,
      pressure: traits.pressure,
    },
  }
}

export const factsIn = (trial: ObservedTrial, mode: ModeName): Facts[] =>
  trial.faults.filter(isFault).map((fault) => factsOf(fault, trial, mode))

function bearsOn(fault: Fault, stack: Stack): boolean {
  if (fault.report) return stack.pid === fault.pid && stack.report?.number === fault.report.number
  if (stack.report) return false
  if (stack.state === 'crashed') return stack.pid === fault.pid && (fault.signal !== null || isQuit(fault))
  return isHang(fault) || (fault.outcome === 'out-of-memory' && fault.signal === null)
}

/**
 * The JavaScript threads that are inside an addon, or else the threads of Node's pool that are. An addon's own threads
 * always wait inside it, which proves nothing. They are in the order of their places, which does not depend on timing.
 */
export function stuckInAddons(stacks: Stack[]): Stack[] {
  const inside = stacks.filter((stack) => addonIn(stack)?.isActive)
  const callers = inside.filter(({ worker }) => worker !== undefined)
  const stuck = callers.length > 0 ? callers : inside.filter(({ nativeFrames }) => isPoolThread(nativeFrames))
  const placeOf = (stack: Stack): string => String(addonIn(stack)?.frame.function ?? addonIn(stack)?.frame.offset)
  return stuck.toSorted((a, b) => placeOf(a).localeCompare(placeOf(b), 'en'))
}

/** A command's workers may end for many reasons, so nothing is claimed of a stop there. */
export function needOf({ fault, setup }: Facts): Need {
  return fault.condition ?? (setup.workerThreads ? 'worker-thread' : 'nothing')
}

/** The load that Node refused because the process had loaded that binary before. */
export function secondLoadIn({ threads }: Facts): WorkerResult['loadErrors'][number] | undefined {
  const refusal = /Module did not self-register|ERR_NON_CONTEXT_AWARE_DISABLED/
  return threads.flatMap(({ loadErrors }) => loadErrors).find(({ message }) => refusal.test(message))
}
