import type { Reporter } from '../destination.js'
import { showProgress } from './progress.js'
import { prettyReport } from './report.js'
import { terminalOf } from './terminal.js'

export function prettyReporter(): Reporter {
  return {
    listen: showProgress(process.stderr),
    render: (result, stream) => prettyReport(result, terminalOf(stream)),
  }
}
