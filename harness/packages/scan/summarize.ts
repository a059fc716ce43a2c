// From the cells of one package to its row in the report.
import { isAbsolute, relative, resolve, sep } from 'node:path'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { findPackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import type { CellResult, CheckSummary, RunResult, ScanEntry } from '../../model/result.js'
import { LOAD } from '../../model/target.js'
import type { UseId } from '../../model/uses.js'
import type { FaultLog } from '../../record/fault-log.js'
import type { Scope } from '../check/plan.js'
import { judgedCells, summarizeCheck } from '../check/summarize.js'
import { runtimeArguments, scopeArguments } from '../target/target-arguments.js'
import { answerUsesByRuntime } from '../uses/by-runtime.js'
import type { PreparedPackage } from './prepare.js'
import { writeStarter } from './starter.js'
import type { Subject } from './subjects.js'

export interface SummaryContext {
  uses: UseId[]
  scope: Scope
  faults: FaultLog
  runner: ExtraTrialRunner
}

export async function summarizePackage(
  { subject, cells, loaded, problem, brokenWorkload, runtimes }: PreparedPackage,
  run: RunResult,
  context: SummaryContext,
): Promise<{ entry: ScanEntry; cells: CellResult[]; notices: string[] }> {
  const own = run.cells.filter(({ backend }) => backend === subject.backend)
  const calling = [...new Set(cells.map(({ workload }) => workload.name))].filter((name) => name !== LOAD)
  const describe = (name: string): ScanEntry['workloads'][number] => {
    const { file, command } = subject.ownWorkloads.find((workload) => workload.name === name) ?? {}
    // A test file's workload has its runner's folder, and a command that ends with the file.
    if (file) return { name, file: relative('.', resolve(file, command?.at(-1) ?? '')) }
    const argv = cells.find(({ workload }) => workload.name === name)?.command?.argv
    return { name, file: null, ...(argv && { command: argv }) }
  }
  // `check` stops at a runtime that cannot load its target.
  const checked = runtimes.flatMap((one) => (one.loaded || loaded === null ? one.cells : []))
  const about = {
    target: subject.name,
    version: subject.version,
    via: subject.via,
    backend: subject.backend,
    isOwn: isOwnCode(subject.installed.folder),
    problem,
    lacksBinary: loaded === null && runtimes.some((one) => one.lacksBinary),
    brokenWorkload,
    runtimeProblems: runtimes.flatMap((one) =>
      loaded && one.problem !== null ? { runtime: one.runtime.label, problem: one.problem } : [],
    ),
    targetArguments: [checkTarget(subject), ...scopeArguments(context.scope), ...runtimeArguments(checked)],
    workloads: calling.map(describe),
  }
  if (loaded === null) {
    const judged = judgedCells(own, context.faults).filter(({ workload }) => workload === LOAD)
    const uses = answerUsesByRuntime(judged, judged, new Map(), context.uses).map((answer) =>
      answer.verdict === 'faults'
        ? answer
        : { ...answer, verdict: 'not-tested' as const, detail: 'it could not be loaded', notes: [] },
    )
    const nothing = {
      specifier: subject.name,
      esModule: false,
      binaries: [],
      owners: [],
      callsTested: false,
      findings: [],
      noCalls: null,
    }
    return { entry: { ...about, ...nothing, uses }, cells: own, notices: [] }
  }

  const summarized = summarizeCheck({ ...run, cells: own }, { ...context, ...loaded, name: subject.name, cells })
  const check = summarized.check as CheckSummary
  const [first] = checked
  const wantsStarter = calling.length === 0 && loaded.loadsCleanly && !context.runner.signal.aborted
  const starter =
    wantsStarter && first && run.folder ? await writeStarter(loaded.target, first, context.runner, run.folder) : null
  const why =
    [...loaded.notices, own.find(({ tests }) => tests)?.message ?? []].flat().join(' ') ||
    'isomatrix has no built-in calls for it, and the config names no workload.'
  return {
    entry: { ...check, ...about, noCalls: check.callsTested ? null : { why, starter } },
    cells: summarized.cells,
    notices: check.callsTested ? loaded.notices.map((text) => `${subject.key}: ${text}`) : [],
  }
}

/** What makes `check`, run from here, take this very copy. */
function checkTarget({ name, key, installed: { folder } }: Subject): string {
  const found = findPackage(name, process.cwd())
  const isOnlyOneHere = found === null && key === name && !relative('.', folder).startsWith('..')
  if (found === folder || isOnlyOneHere || (process.versions.pnp && key === name)) return name
  const path = relative('.', folder)
  return path === '' ? '.' : path.startsWith('..') || isAbsolute(path) ? path : `.${sep}${path}`
}
