import { HEAP_FULL } from '../../host/runtime/node-symbols.js'
import type { Stack } from '../../model/stack.js'
import type { Occurrence } from '../../record/fault-log.js'
import { signTrial } from '../../trial/sign.js'
import { isHang, runsJavaScript } from '../../verdict/facts.js'
import { NULL_PAGE } from '../../verdict/signature.js'
import type { ScriptRun } from './run-script.js'

const FINISHED = '{"finished":true}'
/** Node prints it between the name and the message of an error of its own. */
const ERROR_CODE = / \[ERR_\w+\](?=: )/g

/** Whether a script showed a fault with one of these signatures. One that fails for a reason of its own confirms nothing. */
export function showsSameFault(occurrence: Occurrence, signatures: string[], run: ScriptRun): boolean {
  const { fault, addon, stack } = occurrence.facts
  const endedEarly = run.signal === null && !run.stdout.includes(FINISHED)
  // With no folder to write to, an instrument prints its report.
  if (fault.misuse) return run.stderr.includes(`Node-API misuse (${fault.misuse.rule})`)
  if (fault.report?.sanitizer === 'heap')
    return run.stderr.includes(fault.outcome === 'leaked' ? '"type":"leak"' : `"kind":"${fault.report.kind}"`)
  if (fault.report?.kind) return run.stderr.includes(`Sanitizer: ${fault.report.kind}`)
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
      return (
        run.exitCode !== 0 &&
        Boolean(fault.thrown) &&
        withoutNumbers(run.stderr.replace(ERROR_CODE, '')).includes(withoutNumbers(fault.thrown ?? ''))
      )
    case 'exited':
      return fault.exitCode === run.exitCode && (fault.exitCode !== 0 || endedEarly) && !/^\s+at /m.test(run.stderr)
    case 'out-of-memory':
      return HEAP_FULL.test(run.stderr)
    default:
      return run.stderr.includes(`{"fault":"${fault.outcome}"`)
  }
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
