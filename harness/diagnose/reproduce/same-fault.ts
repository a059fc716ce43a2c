import { orElse } from '../../host/or-else.js'
import { HEAP_FULL } from '../../host/runtime/node-symbols.js'
import type { Line as HeapLine } from '../../model/heap-protocol.js'
import type { Stack } from '../../model/stack.js'
import type { Fault } from '../../model/trial.js'
import type { Line as WatcherLine } from '../../model/watcher-protocol.js'
import type { Occurrence } from '../../record/fault-log.js'
import { parseReports } from '../../trial/instruments/sanitizer-reports.js'
import { signTrial } from '../../trial/sign.js'
import { isHang, runsJavaScript } from '../../verdict/facts.js'
import { NULL_PAGE } from '../../verdict/signature.js'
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

/** A script reports no steps, so its stacks are signed as if the trial had had them. */
function signatureIn({ stacks: all, signal, stderr }: ScriptRun, { cell, trial, facts }: Occurrence): string {
  const stacks = all.map((stack) => (runsJavaScript(stack) ? { ...stack, worker: facts.stack?.worker } : stack))
  const fault = { ...facts.fault, ...(!isHang(facts.fault) && { signal, pid: stacks[0]?.pid ?? null }) }
  return signTrial(cell, { ...trial, sweep: undefined, faults: [fault], stacks, stderr }).faults[0]?.signature ?? ''
}

/** Nothing notes where a script's libraries were, so code that was unloaded lies in no library. */
function strikesAlike({ nativeFrames: [frame] }: Stack, other: Stack | undefined): boolean {
  const [top] = other?.nativeFrames ?? []
  if (top === undefined || other?.fault?.library !== null || Number(other.fault.address) < NULL_PAGE) return false
  return frame?.unloaded ? top.library === null : top.library === frame?.library && top.offset === frame.offset
}

const withoutNumbers = (text: string): string => text.replace(/\d+/g, '#')
