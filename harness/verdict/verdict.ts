// From observations to a verdict. Pure: whatever needs a file or a process has been done by the caller.
import type { Cell } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Fault, TrialResult, WorkerResult } from '../model/trial.js'
import { endingFaults, errorFaults } from './endings.js'
import { findMismatch } from './expectation.js'
import { bySeverity, cellFault, kindOf, type Shape, workerNumbers } from './fault.js'
import type { Observations, Participant } from './observations.js'
import { harnessFaults } from './processes.js'
import { blameDescriptorLeak } from './shortages.js'
import { stopFaults } from './stops.js'

/** The faults that need no serial baseline to be seen. */
export function observedFaults(shape: Shape, seen: Observations): Fault[] {
  return reportedFaults(shape, seen).map((fault) => blameDescriptorLeak(shape, seen, fault))
}

function reportedFaults(shape: Shape, seen: Observations): Fault[] {
  if (seen.harnessErrors.length > 0) return harnessFaults(seen)
  const faults = [...errorFaults(shape, seen), ...endingFaults(shape, seen), ...stopFaults(shape, seen)]
  if (faults.length > 0 || seen.skipped !== null || isComplete(shape, seen)) return faults
  return [
    cellFault('harness-error', 'The cell ended with no fault seen, yet not all of its calls and exits were reported.'),
  ]
}

/** A pass needs positive proof, not just the absence of faults. */
function isComplete(shape: Shape, seen: Observations): boolean {
  const hasFinished = (worker: number): boolean => {
    const one = seen.participants.get(worker)
    if (!one) return false
    if (MODES[shape.mode].interrupts) return one.returned.length > 0 && (one.interrupted || one.state === 'called')
    return (
      one.state === 'called' &&
      (MODES[shape.mode].pressure
        ? new Set(one.returned.map(({ iteration }) => iteration)).size
        : one.returned.length) ===
        shape.iterations * (MODES[shape.mode].turns?.(worker, shape.workers) ?? 1) &&
      (one.ended !== null || kindOf(shape, worker) === 'main')
    )
  }
  return seen.finished && seen.mainExit?.exitCode === 0 && workerNumbers(shape).every(hasFinished)
}

/** The result of a trial with these faults. The caller adds the evidence that takes work to gather. */
export function judge(cell: Cell, trial: number, seen: Observations, found: Fault[], untested?: string): TrialResult {
  const faults = bySeverity(found).map((fault) => withCondition(cell, seen, fault))
  const [decisive] = faults
  const skipped = decisive ? null : (seen.skipped ?? untested ?? null)
  const mismatch = skipped === null ? findMismatch(cell.expected, faults, seen.stderr, cell.workers) : null
  const durationMs = Math.round(seen.endedAt - seen.startedAt)
  const layers = seen.everyone.flatMap((one) => one.layers)
  return {
    trial,
    ok: mismatch === null,
    counts:
      decisive !== undefined ||
      skipped !== null ||
      !MODES[cell.mode].interrupts ||
      seen.everyone.some((one) => one.interrupted),
    ...(MODES[cell.mode].interrupts && !decisive && skipped === null && !seen.metCall && { betweenCalls: true }),
    outcome: decisive?.outcome ?? (skipped === null ? 'passed' : 'skipped'),
    signal: decisive?.signal ?? null,
    exitCode: decisive ? decisive.exitCode : (seen.mainExit?.exitCode ?? null),
    phase: decisive?.phase ?? null,
    worker: decisive?.worker ?? null,
    message: decisive?.message ?? skipped ?? mismatch,
    mismatch: cell.expected.outcome === 'passed' ? null : mismatch,
    layer: layers.find((layer) => layer !== cell.backend.layer) ?? layers[0] ?? null,
    startedAt: new Date(Date.now() - durationMs).toISOString(),
    durationMs,
    compared: false,
    faults,
    workers:
      seen.main.pid === null ? [] : workerNumbers(cell).map((worker) => describe(cell, seen, seen.participant(worker))),
    main: seen.main.pid === null ? null : describe(cell, seen, seen.main),
    stacks: [],
    stdout: seen.stdout,
    stderr: seen.stderr,
    metrics: Object.fromEntries(seen.metrics),
    artifacts: [],
    keptFolder: null,
    notices: [],
  }
}

/** The fields that a result takes from the fault that decides it. */
export function summaryOf({ outcome, signal, exitCode, phase, worker, message }: Fault) {
  return { outcome, signal, exitCode, phase, worker, message }
}

function describe(shape: Shape, seen: Observations, one: Participant): WorkerResult {
  const kind = kindOf(shape, one.who)
  const exit = seen.exits.get(one.pid ?? 0)
  const ending = one.ended ?? exit
  const since = (at: number | null | undefined): number | null =>
    at == null ? null : Math.round((at - seen.startedAt) * 100) / 100
  return {
    worker: one.who,
    kind,
    pid: one.pid,
    threadId: one.threadId,
    layer: one.layers.at(-1) ?? null,
    exitCode: ending?.exitCode ?? null,
    signal: ending?.signal ?? null,
    calls: one.returned.length,
    binaries: one.binaries.map(({ file }) => file),
    loadErrors: one.loadErrors,
    startedMs: since(one.at.started),
    callsStartedMs: since(one.at.calling),
    callsEndedMs: since(one.at.called),
    endedMs: one.at.started === null ? null : since(one.at.ended ?? exit?.at ?? seen.endedAt),
  }
}

/** Marks a fault that came after a mode had begun to interrupt calls. A fault that states its condition keeps it. */
function withCondition({ mode }: Shape, seen: Observations, fault: Fault): Fault {
  if (fault.condition !== undefined || fault.outcome === 'harness-error' || !MODES[mode].interrupts) return fault
  const wasStopping = seen.everyone.some(({ interrupted }) => interrupted)
  // The process outlives these faults, so the stop may have come after them.
  const mayPrecedeStop =
    ['wrong-result', 'wrong-layer'].includes(fault.outcome) ||
    (['failed', 'exited'].includes(fault.outcome) && (fault.phase === 'load' || fault.phase === 'call'))
  return wasStopping && !mayPrecedeStop ? { ...fault, condition: 'call-in-flight' } : fault
}
