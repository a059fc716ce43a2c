// `exec --try-fixes`: learns how often each fault strikes, and tries what may end it on the same command.
import { withAllFindings } from '../../diagnose/explain.js'
import type { Cell } from '../../model/cell.js'
import type { Finding } from '../../model/finding.js'
import { withNotices } from '../../model/notices.js'
import { counted, duration } from '../../model/quantities.js'
import type { RunResult } from '../../model/result.js'
import { BUG_REPORTS_FOLDER } from '../../record/layout.js'
import type { ResultStep } from '../../run/options.js'
import { createTrialRunner } from '../../trial/runner.js'
import { Bench, type FixSession } from './bench.js'
import { writeBugReport } from './bug-report.js'
import { concluded } from './conclude.js'
import { fewestFiles } from './fewest-files.js'
import { runPlan } from './plan.js'

export type TryOptions = Omit<FixSession, 'runner'> & {
  /** When the budget began, on the clock of `performance`. */
  startedAt: number
}

/** A fault that fails the run, or the reason why the command failed by itself. */
export const wantsFix = ({ standing }: Finding): boolean => standing === 'new'

/** `signal` is the user's. What was found by then, or by the end of the budget, is kept. */
export function tryFixes({ startedAt, ...options }: TryOptions): ResultStep {
  return async (result, { cells, faults }) => {
    const wanted = result.findings.filter(wantsFix)
    if (wanted.length === 0 || options.signal.aborted) return withNotices(result, [whyNothing(result, options.signal)])
    const left = Math.max(0, Math.round(options.budgetMs - (performance.now() - startedAt)))
    const signal = AbortSignal.any([options.signal, AbortSignal.timeout(Math.min(left, 2 ** 31 - 1))])
    const session = { ...options, signal, budgetMs: left, runner: createTrialRunner() }
    options.say(`isomatrix: Trying fixes for up to ${duration(left)}. Ctrl-C reports what is known by then.`)
    const findings = [...result.findings]
    try {
      for (const [index, finding] of wanted.entries()) {
        const cell = cells.find(({ id }) => id === finding.cells[0]) as Cell
        const bench = new Bench(session, finding, cell)
        const tried = await search(bench, options.signal)
        const name = `${BUG_REPORTS_FOLDER}/${index + 1}.md`
        if (tried.fixSearch && needsReport(bench) && (await writeBugReport(name, tried, result, cell)))
          tried.fixSearch.bugReport = name
        findings[findings.indexOf(finding)] = tried
      }
    } finally {
      await session.runner.close()
    }
    return withAllFindings(result, findings, faults)
  }
}

function whyNothing({ cells }: RunResult, signal: AbortSignal): string {
  if (signal.aborted)
    return 'No fix was tried, since the run was interrupted. For a command that hangs, give --timeout.'
  return cells.some(({ outcome }) => outcome === 'exited')
    ? 'No fix was tried, since no fault of native code was seen.'
    : 'No fix was tried, since no new fault came. For one that is rare, raise --repeat.'
}

/** A broken install is not a maintainer's affair. */
const needsReport = ({ finding, cures }: Bench): boolean =>
  finding.blame.on !== 'install' && cures.every(({ goesBack }) => goesBack)

async function search(bench: Bench, interrupt: AbortSignal): Promise<Finding> {
  const { signal, say } = bench.session
  let testFiles: string[] | null = null
  try {
    signal.throwIfAborted()
    say(`Measuring how often it strikes: ${bench.finding.signature}`)
    await bench.measure()
    const { failed, of } = bench.rate
    say(`  ${failed} of ${counted(of, 'run')} failed${failed > 0 ? `, so a fix must pass ${bench.needed}` : ''}`)
    if (failed > 0) {
      await runPlan(bench)
      if (bench.finding.outcome !== null) for await (const files of fewestFiles(bench)) testFiles = files
    }
    return concluded(bench, { stopped: null, testFiles })
  } catch (error) {
    if (!signal.aborted) throw error
    return concluded(bench, { stopped: interrupt.aborted ? 'interrupt' : 'budget', testFiles })
  }
}
