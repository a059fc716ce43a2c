// What a cell reports in the modes that put pressure on a workload.
import type { Limit, Moment, PressureReport } from '../cell/protocol.js'
import type { Usage } from '../model/growth.js'

export class PressureFacts {
  /** Whether a call began while another was in flight on its thread, before any error. */
  overlapped = false
  readonly limits = new Set<Limit>()
  readonly #usage: { moment: Moment; usage: Usage }[] = []

  add(report: PressureReport, hasErrors: boolean): void {
    if (report.type === 'overlapped') this.overlapped ||= !hasErrors
    else if (report.type === 'limit') this.limits.add(report.limit)
    else this.#usage.push(report)
  }

  /** The measurements that were taken at one kind of moment, in order. */
  series(wanted: Moment): Usage[] {
    return this.#usage.filter(({ moment }) => moment === wanted).map(({ usage }) => usage)
  }
}
