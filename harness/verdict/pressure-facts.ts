// What a cell reports in the modes that put pressure on a workload.
import type { ErrorFacts, Limit, Moment, PressureReport, Who } from '../cell/protocol.js'
import type { Usage } from '../model/growth.js'

export class PressureFacts {
  /** Whether a call began while another was in flight on its thread, before any error. */
  overlapped = false
  /** The first error that a call threw, or that nothing caught. */
  firstError: { source: 'call' | 'uncaught'; error: ErrorFacts } | null = null
  /** Those that reported values before that error. A worker that throws reports none after it. */
  readonly returnedBeforeError = new Set<Who>()
  readonly limits = new Set<Limit>()
  /** What each worker's first repeat of a call threw. */
  readonly repeatErrors: Map<Who, ErrorFacts> = new Map()
  readonly #usage: { moment: Moment; usage: Usage }[] = []

  add(report: PressureReport & { who?: Who }, hasErrors: boolean): void {
    if (report.type === 'limit' && report.error) this.repeatErrors.set(report.who ?? null, report.error)
    if (report.type === 'overlapped') this.overlapped ||= !hasErrors
    else if (report.type === 'limit') this.limits.add(report.limit)
    else this.#usage.push(report)
  }

  /** The measurements that were taken at one kind of moment, in order. */
  series(wanted: Moment): Usage[] {
    return this.#usage.filter(({ moment }) => moment === wanted).map(({ usage }) => usage)
  }
}
