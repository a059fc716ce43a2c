import { HEAP_FULL } from '../../host/runtime/node-symbols.js'
import { escapedError, isHang, type Symptoms, textOf } from '../evidence.js'
import { firstMisuse } from '../misuse.js'
import type { ScriptRun } from './run-script.js'

const FINISHED = '{"finished":true}'

const SANITIZER = /\w+Sanitizer: [\w-]+/

/** Whether a script failed the way the trial did. A script that fails for a reason of its own confirms nothing. */
export function showsSameFault(trial: Symptoms, run: ScriptRun): boolean {
  const endedEarly = run.signal === null && !run.stdout.includes(FINISHED)
  const report = SANITIZER.exec(textOf(trial))?.[0]
  if (report !== undefined) return run.stderr.includes(report)
  const misuse = firstMisuse(trial)
  if (misuse !== undefined) return run.stderr.includes(`Node-API misuse (${misuse.rule})`)
  // Plain Node just exits when all that is left is a promise that cannot settle.
  if (isHang(trial)) return run.timedOut || (trial.outcome === 'deadlocked' && run.exitCode === 0 && endedEarly)
  if (run.timedOut) return false
  switch (trial.outcome) {
    case 'crashed':
      if (run.signal === null || run.signal === 'SIGKILL') return false
      // Corrupt memory ends in one signal or another from run to run, but an escaped error is a fault of its own.
      return (escapedError(run.stderr) === null) === (escapedError(trial.stderr) === null)
    case 'failed':
      return run.exitCode !== 0 && errorTexts(trial).some((text) => withoutNumbers(run.stderr).includes(text))
    case 'exited':
      return (
        trial.faults.some(({ exitCode }) => exitCode === run.exitCode && (exitCode !== 0 || endedEarly)) &&
        !/^\s+at /m.test(run.stderr)
      )
    case 'wrong-layer':
      return run.stderr.includes('{"fault":"wrong-layer"')
    case 'wrong-result':
      return run.stderr.includes('{"fault":"wrong-result"')
    case 'leaked':
      return run.stderr.includes('{"fault":"leaked"')
    case 'out-of-memory':
      return HEAP_FULL.test(run.stderr)
    default:
      return false
  }
}

/** The first line of each thrown error's own message. */
function errorTexts({ faults }: Symptoms): string[] {
  return faults
    .filter(({ outcome }) => outcome === 'failed')
    .map(
      ({ message, detail }) =>
        /^\w*(?:Error|Exception)\b[^:\n]*: (.+)/m.exec(detail ?? '')?.[1] ?? message.split(': ').at(-1),
    )
    .flatMap((text) => (text ? [withoutNumbers(text)] : []))
}

function withoutNumbers(text: string): string {
  return text.replace(/\d+/g, '#')
}
