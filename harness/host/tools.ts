// What makes reports better, and what a run can do without.
import which from 'which'
import { whyNoWarden } from './binaries.js'
import { whyNoTracing } from './linux/tracing.js'
import { whyNoWatcher } from './watcher.js'

export interface DiagnosticTool {
  name: string
  summary: string
  /** Why it is missing and how to get it, or null if it is there. */
  problem: string | null
}

export async function diagnosticTools(): Promise<DiagnosticTool[]> {
  return [
    { name: 'warden', summary: 'ending processes that leave their group, and source lines', problem: whyNoWarden() },
    { name: 'ptrace', summary: "stacks, and crashes of a workload's children", problem: await whyNoTracing() },
    { name: 'watcher', summary: "checking Node-API's rules, and stop-sweep", problem: whyNoWatcher() },
    {
      name: 'cc',
      summary: 'finding the libraries for --sanitizer',
      problem: findProgram('cc') === null ? 'Install a C compiler, for example with `apt-get install gcc`.' : null,
    },
  ]
}

/** The path of a program that can be run, or null. A name without a slash is looked for on PATH. */
export function findProgram(name: string): string | null {
  return which.sync(name, { nothrow: true })
}
