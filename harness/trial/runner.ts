// Runs trials: prepare, baseline, launch, verdict, clean up.

import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ARGUMENTS_FILE } from '../cell/protocol.js'
import type { Host } from '../host/host.js'
import { openHost } from '../host/open.js'
import { adapterOf, currentRuntime } from '../host/runtime/adapters.js'
import { SYSTEM } from '../host/system.js'
import type { Cell, Limits } from '../model/cell.js'
import { bareCell } from '../model/cell.js'
import { messageOf } from '../model/errors.js'
import type { Waiting } from '../model/events.js'
import { type Flaw, flawWords } from '../model/flaw.js'
import { MODES } from '../model/modes.js'
import type { TrialResult } from '../model/trial.js'
import { type Baseline, NO_BASELINE } from '../verdict/establish-baseline.js'
import { withExcuses } from '../verdict/excuses.js'
import { cellFault } from '../verdict/fault.js'
import { loadFaults, loadNotices } from '../verdict/loads.js'
import type { Observations } from '../verdict/observations.js'
import { fullDiskFault } from '../verdict/shortages.js'
import { compileFault, judgeTrial, trialFaults, unstarted } from '../verdict/trial.js'
import { type ArtifactOptions, createArea, isDiskFull, moveArtifacts, removeArea } from './area.js'
import { baselineKey, compareValues, makeBaseline, needsBaseline } from './baseline.js'
import { withWorkloadLoads } from './failed-loads/explain.js'
import { whyUninstrumented } from './instruments/table.js'
import { type LaunchRequest, launchCell } from './launch.js'
import { gatherLoads } from './loads.js'
import { needsOneModule, type Prepared, prepareWorkload } from './prepare/prepare.js'
import type { Bundle } from './prepare/source.js'
import { probeNotes } from './probe.js'
import { withRepeatsJudged } from './repeats.js'
import { findSharedState, isOwnCheck, mayShareState } from './shared-state.js'
import { signTrial } from './sign.js'
import { describeStacks } from './stacks.js'
import { runSweep } from './sweep/trial.js'
import { retainRemovers } from './temporary.js'
import type { Memo } from './tests/survey.js'
import { runTestsTrial } from './tests/trial.js'
import { unmadeChecks } from './unmade-checks.js'
import { ReturnedValues } from './values.js'
import { runCommandInView, type ViewOptions } from './view/command.js'
import { retainCopies } from './view/copies.js'

const MAX_CALL_VALUE_BYTES = 2 ** 30

export interface TrialOptions extends ViewOptions {
  signal?: AbortSignal | undefined
  /** Where artifacts move to. Without it they are removed with the rest. */
  artifacts?: ArtifactOptions | undefined
  /** Keep the working area. */
  keep?: boolean | undefined
  env?: Record<string, string> | undefined
  /** Hears what a command is waiting for, once nothing in it has moved for a while. */
  onWaiting?: (waiting: Waiting) => void
}

/** Its promises reject only with the reason of an aborted signal: every other failure is a result. */
export interface TrialRunner {
  run(cell: Cell, trial: number, options?: TrialOptions): Promise<TrialResult>
  /** Calls a module's default export once, with these arguments, in a process of its own. */
  call(
    file: string,
    parameters: unknown[],
    options: TrialOptions & { limits: Limits },
  ): Promise<{ result: TrialResult; value: unknown }>
  close(): Promise<void>
}

export function createTrialRunner(): TrialRunner {
  const host = openHost()
  const releases = [retainCopies(), retainRemovers()]
  const bundles = new Map<string, Promise<Prepared>>()
  const sharedStates = new Map<string, Promise<Flaw | null>>()
  const baselines = new Map<string, Promise<Baseline<ReturnedValues>>>()
  const surveys = new Map<string, Promise<unknown>>()
  const remember: Memo = <T>(key: string, make: () => Promise<T>) => cached(surveys, key, make) as Promise<T>
  let testRuns = 0

  /** Runs `body` in a new working area, unless the cell is skipped or its workload does not compile. */
  async function inArea(
    cell: Cell,
    trial: number,
    options: TrialOptions,
    body: (bundle: Bundle | null, open: () => string) => Promise<TrialResult>,
  ): Promise<TrialResult> {
    let folder: string | undefined
    try {
      if (cell.skip !== null) return unstarted(cell, trial, cell.skip)
      if (cell.limits.maxMemoryBytes !== null && !SYSTEM.measuresMemory)
        return unstarted(cell, trial, 'A memory limit needs Linux. Run without --max-memory.')
      const unavailable = await whyUninstrumented(cell)
      if (unavailable !== null) return unstarted(cell, trial, unavailable)
      const { file, resolveFrom } = cell.workload
      const key = JSON.stringify([file, resolveFrom, MODES[cell.mode].reevaluates, needsOneModule(cell)])
      const prepared = cell.command ? { bundle: null } : await cached(bundles, key, () => prepareWorkload(cell))
      if ('problem' in prepared)
        return unstarted(cell, trial, prepared.skip ? prepared.problem : compileFault(cell, prepared.problem))
      try {
        const result = await body(prepared.bundle, () => (folder ??= createArea(options.keep)))
        return options.keep ? { ...result, keptFolder: folder ?? null } : result
      } finally {
        if (folder && !options.keep) removeArea(folder)
      }
    } catch (error) {
      options.signal?.throwIfAborted()
      return unstarted(cell, trial, cellFault('harness-error', messageOf(error)))
    }
  }

  return {
    run: (cell, trial, options = {}) =>
      inArea(cell, trial, options, async (bundle, open) => {
        if (cell.command?.tests) {
          const { env, keep, signal } = options
          const newFolder = (): string => join(open(), String(testRuns++))
          return runTestsTrial({ host, cell, trial, env, keep, signal, newFolder }, remember)
        }
        if (cell.command)
          return runCommandInView(host, { ...options, cell, command: cell.command, folder: open() }, trial)
        const request = { cell, bundle, env: options.env, signal: options.signal }
        if (MODES[cell.mode].sweeps) return runSweep(host, { ...options, ...request, folder: open() }, trial)
        const baseline = needsBaseline(cell)
          ? await cached(baselines, baselineKey(cell), () => makeBaseline(host, request))
          : NO_BASELINE
        const attempt = {
          ...options,
          ...request,
          folder: open(),
          spec: { trial, keepValues: baseline.keepValues ? 'always' : 'never' },
        } as const
        const { result } = await runAttempt(host, attempt, trial, baseline)
        if (!mayShareState(cell, result)) return result
        const runProbe = (changed: Cell) =>
          inArea(changed, trial, { signal: options.signal }, async (own, openOwn) => {
            const probe = { ...request, bundle: own, cell: changed, folder: openOwn(), spec: attempt.spec }
            return (await runAttempt(host, probe, trial, baseline)).result
          })
        const flaw = await cached(sharedStates, baselineKey(cell), () => findSharedState(cell, runProbe))
        return flaw ? { ...unstarted(cell, trial, `The workload ${flawWords(flaw).does}.`), flaw } : result
      }).then((result) => withExcuses(cell, signTrial(cell, result))),

    async call(file, parameters, options): Promise<{ result: TrialResult; value: unknown }> {
      const cell = bareCell(file, currentRuntime(), options.limits)
      let value: unknown
      const result = await inArea(cell, 0, options, async (bundle, open) => {
        const folder = open()
        writeFileSync(join(folder, ARGUMENTS_FILE), adapterOf(cell.runtime).serialize(parameters))
        const spec = { keepValues: 'always', withArguments: true, maxValueBytes: MAX_CALL_VALUE_BYTES } as const
        const attempt = { ...options, cell, bundle, folder, spec, writesProject: true }
        const { result, seen } = await runAttempt(host, attempt, 0, NO_BASELINE)
        const values = new ReturnedValues(folder, seen)
        const bytes = seen.participant(0).returned.map((call) => values.read(0, call))[0]
        values.close()
        value = bytes ? seen.adapter.deserialize(bytes) : undefined
        return result
      })
      return { result, value }
    },

    async close(): Promise<void> {
      await host.close()
      for (const release of releases) release()
      for (const settled of await Promise.allSettled(baselines.values()))
        if (settled.status === 'fulfilled') settled.value.values?.close()
    },
  }
}

async function runAttempt(
  host: Host,
  attempt: LaunchRequest & TrialOptions,
  trial: number,
  baseline: Baseline<ReturnedValues>,
): Promise<{ result: TrialResult; seen: Observations }> {
  const { cell, folder, artifacts } = attempt
  const { seen, evidence } = await launchCell(host, attempt)
  const { pressure } = seen
  if (
    pressure.overlapped &&
    pressure.firstError &&
    baseline.bearsAnyOrder &&
    isOwnCheck(cell, pressure.firstError.error)
  )
    pressure.firstError = null
  const facts = { seen, evidence, baseline, differences: await compareValues(host, attempt, seen, baseline) }
  const loads = gatherLoads(cell, seen, folder)
  const judged = await withRepeatsJudged(host, attempt, seen, trialFaults(cell, facts))
  const faults = [...(await withWorkloadLoads(cell, seen, judged)), ...loadFaults(cell, seen, loads)]
  if (faults.length > 0 && isDiskFull(folder)) faults.unshift(fullDiskFault(folder))
  const gathered = {
    ...facts,
    stacks: await describeStacks(seen, attempt.bundle),
    artifacts: artifacts ? await moveArtifacts(folder, artifacts) : [],
    notices: [...unmadeChecks(cell, seen), ...loadNotices(cell, loads)],
  }
  const isExperiment = cell.probe?.does.some((action) => action !== 'release')
  const noted = isExperiment && { probeNotes: probeNotes(folder) }
  return { result: { ...judgeTrial(cell, trial, gathered, faults), ...noted }, seen }
}

/** A rejection is not cached: its cause may have been the machine, or an abort. */
function cached<T>(cache: Map<string, Promise<T>>, key: string, make: () => Promise<T>): Promise<T> {
  const promise = cache.get(key) ?? make()
  if (!cache.has(key)) promise.catch(() => cache.delete(key))
  cache.set(key, promise)
  return promise
}
