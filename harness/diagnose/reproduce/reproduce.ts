import { mkdir, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { withAllocatorSettings } from '../../host/allocator.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import { groupBy } from '../../model/collections.js'
import type { Reproduction } from '../../model/finding.js'
import { MODES } from '../../model/modes.js'
import { LOAD, type Target } from '../../model/target.js'
import type { Occurrence } from '../../record/fault-log.js'
import { createMask } from '../../record/secrets/mask.js'
import { shellWord } from '../../reporters/text/shell.js'
import { attachInstruments, instrumentsOf } from '../../trial/instruments/table.js'
import { standingOf } from '../../verdict/excuses.js'
import { needOf } from '../../verdict/facts.js'
import { starvedPool } from '../../verdict/starved-pool.js'
import { dataRace } from '../causes/sharing.js'
import { type ExtraTrialRunner, repeatUntil } from '../extra-trials.js'
import type { Reproduce } from '../finding.js'
import { NoLinksError, type Tree } from './file-tree.js'
import { setUpLines } from './heading.js'
import { inlineWorkload } from './inline.js'
import { PROJECT_VARIABLE } from './private-files.js'
import { runScript } from './run-script.js'
import { showsSameFault, showsSameRace } from './same-fault.js'
import { reproductionScript, type ScriptPlan, sweepScript } from './script.js'
import { writeStandIns } from './stand-ins.js'

interface TriedScript {
  script: string
  needs: Tree
  /** The words that go before the script's path. */
  runWith: string[]
  failures: number
  runs: number
}

export interface ReproductionContext {
  target: Target
  /** What the serial runs loaded. */
  binaries: string[]
  runner: ExtraTrialRunner
  runFolder: string
}

const CELLS_TO_TRY = 3
/** How often to run a script that fails every time, one that fails sometimes, and one that has not failed yet. A script that stops hundreds of workers needs fewer runs. */
const RUNS = { always: 5, sometimes: 10, most: 20, ofManyStops: 3, ofMinorFault: 1 }

/** Most addons fail when they are stopped while loading, and few runs are spent on what does not fail the check. */
const isMinor = ({ cell, facts }: Occurrence): boolean =>
  needOf(facts) === 'stopped-while-loading' && standingOf(cell, facts).standing !== 'new'

/** Each script is named after its cause. */
export function createReproducer(context: ReproductionContext): Reproduce {
  const counts = new Map<string, number>()
  return (occurrences, cause) => {
    const count = (counts.get(cause) ?? 0) + 1
    counts.set(cause, count)
    return reproduce(occurrences, cause, count === 1 ? cause : `${cause}-${count}`, context)
  }
}

/** Writes a standalone script for a finding, from the first of its cells whose script is seen to fail. */
async function reproduce(
  occurrences: Occurrence[],
  cause: string,
  name: string,
  context: ReproductionContext,
): Promise<Reproduction | null> {
  const signatures = occurrences.map(({ facts }) => facts.fault.signature)
  const attempts: TriedScript[] = []
  // Tests need their runner and their project, so no script can stand alone for them.
  const scriptable = occurrences.filter(({ cell }) => !cell.command)
  for (const [one] of groupBy(scriptable, ({ cell }) => cell.id).values()) {
    if (attempts.length === CELLS_TO_TRY || attempts.some(({ failures }) => failures > 0)) break
    const attempt = await tryCell(one, cause, signatures, context).catch((error) => {
      if (error instanceof NoLinksError) return null
      throw error
    })
    if (attempt !== null) attempts.push(attempt)
    if (attempt !== null && isMinor(one)) break
  }
  const best = attempts.find(({ failures }) => failures > 0) ?? attempts[0]
  if (best === undefined) return null

  const { script, needs, runWith, failures, runs } = best
  const file = `reproductions/${name}.cjs`
  const folder = dirname(join(context.runFolder, file))
  await mkdir(folder, { recursive: true })
  await writeStandIns(folder, needs)
  await writeFile(
    join(context.runFolder, file),
    `// Failed ${failures} of ${runs} runs when it was written.\n${script}`,
  )
  return { file, failures, runs, ...(runWith.join() !== 'node' && { runWith }) }
}

async function tryCell(
  occurrence: Occurrence,
  code: string,
  signatures: string[],
  { target, binaries, runner }: ReproductionContext,
): Promise<TriedScript | null> {
  const { cell, facts } = occurrence
  const trial = facts.example
  const workload = await inlineWorkload(cell.workload, target)
  const isGuards = facts.fault.report?.sanitizer === 'heap'
  // A script does not mark its calls, by which leaks are counted.
  if (workload === null || (isGuards && trial.outcome === 'leaked')) return null
  // A script needs the watcher only to show a broken rule. Any other fault shows with Node alone.
  const needed = instrumentsOf(cell).filter((name) => name !== 'napi' || facts.fault.misuse !== undefined)
  const { env } = await attachInstruments(
    { sanitizer: isGuards ? 'heap' : null, instruments: needed },
    isGuards ? {} : withAllocatorSettings(cell.mode, {}),
    null,
  )
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`)
  const ending = trial.signal === null ? trial.outcome : `${trial.outcome} (${trial.signal})`
  const adapter = adapterOf(cell.runtime)
  const program = [adapter.name, ...adapter.scriptFlags].join(' ')
  const start = [...(variables.length > 0 ? ['env', ...variables.map(shellWord)] : []), program].join(' ')
  const plan: ScriptPlan = {
    heading: [
      `Outcome: ${ending}. Likely cause: ${code}. Seen on ${cell.runtime.label}, ${process.platform}-${process.arch}.`,
      ...setUpLines(workload, target.scriptsSkipped),
      ...(start === 'node' ? [] : [`Start ${adapter.name} with: ${start}`]),
    ],
    mode: cell.mode,
    outcome: trial.outcome,
    workers: cell.workers,
    iterations: cell.iterations,
    seed: cell.seed,
    trial: trial.trial,
    takesContext: cell.workload.name !== LOAD,
    workload: workload.body,
    varying: occurrence.trial.varying,
    binaries: binaries
      .filter((file) => facts.threads.some((thread) => thread.calls > 0 && !thread.binaries.includes(file)))
      .map((file) => basename(file)),
  }
  const stop = facts.stop ?? undefined
  const unmasked = MODES[cell.mode].sweeps ? sweepScript(plan, stop) : reproductionScript(plan)
  if (unmasked === null) return null
  // Before it is run, so that its count of failures is that of the script which people get.
  const masked = createMask({ cells: [cell] }).source(unmasked)
  const script = masked === unmasked ? masked : `// It needs a secret wherever one is masked below.\n${masked}`

  // A script that lingers or starves the pool is ended only by its timeout, and has made its calls long before that.
  const isStuckSoon = trial.outcome === 'lingered' || starvedPool(trial.stacks) !== null
  const patienceMs = isStuckSoon ? 3 * occurrence.trial.durationMs + 5000 : Infinity
  const timeoutMs = Math.min(cell.limits.timeoutMs, patienceMs)
  const options = {
    runtime: cell.runtime,
    env: { ...env, [PROJECT_VARIABLE]: process.cwd() },
    timeoutMs,
    signal: runner.signal,
  }
  const most = isMinor(occurrence) ? RUNS.ofMinorFault : stop?.stops.by === 'terminate' ? RUNS.ofManyStops : RUNS.most
  const results = await repeatUntil(
    { most, jobs: runner.jobs },
    async () => {
      const run = await runScript(script, workload.needs, options)
      const isSameRace = code === dataRace.code && showsSameRace(occurrence, run)
      return { same: isSameRace || showsSameFault(occurrence, signatures, run), slow: run.timedOut }
    },
    (all, started) => {
      const failures = all.filter(({ same }) => same).length
      if (all.some(({ slow }) => slow)) return true
      return failures > 0 && started >= (failures === all.length ? RUNS.always : RUNS.sometimes)
    },
  )
  const node = cell.runtime.path === process.execPath ? 'node' : cell.runtime.path
  const runWith = [...(variables.length > 0 ? ['env', ...variables] : []), node, ...adapter.scriptFlags]
  return {
    script,
    needs: workload.needs,
    runWith,
    failures: results.filter(({ same }) => same).length,
    runs: results.length,
  }
}
