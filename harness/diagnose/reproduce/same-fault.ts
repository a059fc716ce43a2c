import { orElse } from '../../host/or-else.js'
import { cleanupStepIn, HEAP_FULL } from '../../host/runtime/node-symbols.js'
import type { Line as HeapLine } from '../../model/heap-protocol.js'
import type { FaultOutcome } from '../../model/outcome.js'
import type { Stack } from '../../model/stack.js'
import type { Fault } from '../../model/trial.js'
import type { Line as WatcherLine } from '../../model/watcher-protocol.js'
import type { Occurrence } from '../../record/fault-log.js'
import { parseReports } from '../../trial/instruments/sanitizer-reports.js'
import { signTrial } from '../../trial/sign.js'
import { type Facts, factsIn, isHang, runsJavaScript } from '../../verdict/facts.js'
import { NULL_PAGE } from '../../verdict/signature.js'
import { racingBinary } from '../race.js'
import type { ScriptRun } from './run-script.js'

/** The lines of JSON that a script prints by itself. `templates/steps.js` writes them. */
type ScriptLine = { fault?: string; error?: string; finished?: true }

/** Whether a script showed a fault with one of these signatures. One that fails for a reason of its own confirms nothing. */
export function showsSameFault(occurrence: Occurrence, signatures: string[], run: ScriptRun): boolean {
  const { fault, addon, stack } = occurrence.facts
  const endedEarly = run.signal === null && !recordsIn<ScriptLine>(run.stdout).some(({ finished }) => finished)
  if (fault.misuse || fault.report?.kind) return hasSameReport(fault, run.stderr)
  if (isHang(fault)) {
    if (addon) return run.timedOut && signatures.includes(signatureIn(run, occurrence))
    // Plain Node just exits when all that is left is a promise that cannot settle.
    return run.timedOut || (fault.outcome === 'deadlocked' && run.exitCode === 0 && endedEarly)
  }
  if (run.timedOut) return false
  switch (fault.outcome) {
    case 'crashed':
      if (stack?.fault?.unloaded) return strikesAlike(stack, run.stacks[0])
      return run.signal !== null && run.signal !== 'SIGKILL' && signatures.includes(signatureIn(run, occurrence))
    case 'failed':
      // A trial puts the error's name, or the test's, before the message.
      return (
        run.exitCode !== 0 &&
        recordsIn<ScriptLine>(run.stderr).some(
          ({ error }) => error && withoutNumbers(fault.thrown ?? '').includes(withoutNumbers(error)),
        )
      )
    case 'exited':
      return fault.exitCode === run.exitCode && (fault.exitCode !== 0 || endedEarly) && !/^\s+at /m.test(run.stderr)
    case 'out-of-memory':
      return HEAP_FULL.test(run.stderr)
    default:
      return recordsIn<ScriptLine>(run.stderr).some((line) => line.fault === fault.outcome)
  }
}

/** Whether a script crashed during its calls, in the binary that has this race. Where it does so is chance. */
export function showsSameRace(occurrence: Occurrence, run: ScriptRun): boolean {
  const binary = racingBinary(occurrence.facts)
  const [stack] = run.stacks
  if (binary === null || stack?.state !== 'crashed' || cleanupStepIn(stack.nativeFrames) !== null) return false
  const facts = factsOfRun(run, occurrence, 'crashed')
  return facts !== undefined && racingBinary(facts) === binary
}

/** With no folder to write to, an instrument prints its records. */
function hasSameReport({ misuse, report }: Fault, stderr: string): boolean {
  if (misuse) return recordsIn<WatcherLine>(stderr).some((line) => line.type === 'misuse' && line.rule === misuse.rule)
  if (report?.sanitizer === 'heap')
    return recordsIn<HeapLine>(stderr).some((line) => line.type === 'damage' && line.kind === report.kind)
  return parseReports(stderr, 0).some(({ found }) => found?.kind === report?.kind)
}

/** A record ends its line. Whatever was printed before it may not have. */
function recordsIn<T>(output: string): T[] {
  return (output.match(/\{".*\}$/gm) ?? []).flatMap((line) => orElse([], () => [JSON.parse(line)]))
}

const signatureIn = (run: ScriptRun, occurrence: Occurrence): string =>
  factsOfRun(run, occurrence, occurrence.facts.fault.outcome)?.fault.signature ?? ''

/** A script reports no steps, so its stacks are signed as if the trial had had them. */
function factsOfRun(run: ScriptRun, { cell, trial, facts }: Occurrence, outcome: FaultOutcome): Facts | undefined {
  const { signal, stderr } = run
  const stacks = run.stacks.map((one) => (runsJavaScript(one) ? { ...one, worker: facts.stack?.worker } : one))
  const fault = { ...facts.fault, outcome, ...(!isHang({ outcome }) && { signal, pid: stacks[0]?.pid ?? null }) }
  return factsIn(signTrial(cell, { ...trial, sweep: undefined, faults: [fault], stacks, stderr }), cell.mode)[0]
}

/** Nothing notes where a script's libraries were, so code that was unloaded lies in no library. */
function strikesAlike({ nativeFrames: [frame] }: Stack, other: Stack | undefined): boolean {
  const [top] = other?.nativeFrames ?? []
  if (top === undefined || other?.fault?.library !== null || Number(other.fault.address) < NULL_PAGE) return false
  return frame?.unloaded ? top.library === null : top.library === frame?.library && top.offset === frame.offset
}

const withoutNumbers = (text: string): string => text.replace(/\d+/g, '#')
