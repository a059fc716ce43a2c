// Runs trials: prepare, baseline, launch, verdict, clean up.

import { writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { serialize } from 'node:v8'
import { ARGUMENTS_FILE } from '../cell/protocol.js'
import type { Host } from '../host/host.js'
import { openHost } from '../host/open.js'
import { currentRuntime } from '../host/runtime/current.js'
import type { Cell, Limits } from '../model/cell.js'
import { messageOf } from '../model/errors.js'
import { MODES } from '../model/modes.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { withBaseline } from '../verdict/baseline.js'
import { cellFault, workerNumbers } from '../verdict/fault.js'
import { binaryFaults, layerFaults } from '../verdict/layers.js'
import { Observations } from '../verdict/observations.js'
import { judge, observedFaults } from '../verdict/verdict.js'
import { createArea, isDiskFull, moveArtifacts, removeArea } from './area.js'
import { type Baseline, baselineKey, makeBaseline, NO_BASELINE, valueFaults } from './baseline.js'
import { readSanitizer } from './instruments/sanitizer.js'
import { type Attempt, launchCell } from './launch.js'
import { type Bundle, type Prepared, prepareWorkload } from './prepare/prepare.js'
import { describeStacks } from './stacks.js'
import { unmadeChecks } from './unmade-checks.js'
import { decode, Values } from './values.js'

const MAX_CALL_VALUE_BYTES = 2 ** 30

export interface TrialOptions {
  signal?: AbortSignal | undefined
  /** Where artifacts move to. Without it they are removed with the rest. */
  artifactDir?: string | undefined
  /** Keep the working area. */
  keep?: boolean | undefined
  env?: Record<string, string> | undefined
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
  const bundles = new Map<string, Promise<Prepared>>()
  const baselines = new Map<string, Promise<Baseline>>()

  /** Runs `body` in a new working area, unless the cell is settled before it starts. */
  async function inArea(
    cell: Cell,
    trial: number,
    options: TrialOptions,
    body: (bundle: Bundle | null, open: () => string) => Promise<TrialResult>,
  ): Promise<TrialResult> {
    let folder: string | undefined
    try {
      if (cell.skip !== null) return unstarted(cell, trial, cell.skip)
      if (cell.limits.maxMemoryBytes !== null && !host.capabilities.memoryLimits)
        return unstarted(cell, trial, 'A memory limit needs Linux. Run without --max-memory.')
      const { file, resolveFrom } = cell.workload
      const prepared = await cached(bundles, JSON.stringify([file, resolveFrom, MODES[cell.mode].reevaluates]), () =>
        prepareWorkload(cell),
      )
      if ('problem' in prepared) {
        const place = { phase: 'load' as const, inMain: true, workers: workerNumbers(cell) }
        return unstarted(
          cell,
          trial,
          prepared.skip ? prepared.problem : cellFault('failed', `SyntaxError: ${prepared.problem}`, place),
        )
      }
      try {
        const result = await body(prepared.bundle, () => (folder ??= createArea()))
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
        const request = { cell, bundle, env: options.env, signal: options.signal }
        const needsBaseline = cell.workload.compare !== false || cell.exploratory
        const baseline = needsBaseline
          ? await cached(baselines, baselineKey(cell), () => makeBaseline(host, request))
          : NO_BASELINE
        const attempt = {
          ...options,
          ...request,
          folder: open(),
          spec: { trial, keepValues: baseline.keepValues ? 'always' : 'never' },
        } as const
        return (await runAttempt(host, attempt, trial, baseline)).result
      }),

    async call(file, parameters, options): Promise<{ result: TrialResult; value: unknown }> {
      const cell = singleCall(file, options.limits)
      let value: unknown
      const result = await inArea(cell, 0, options, async (bundle, open) => {
        const folder = open()
        writeFileSync(join(folder, ARGUMENTS_FILE), serialize(parameters))
        const spec = { keepValues: 'always', withArguments: true, maxValueBytes: MAX_CALL_VALUE_BYTES } as const
        const { result, seen } = await runAttempt(host, { ...options, cell, bundle, folder, spec }, 0, NO_BASELINE)
        const values = new Values(folder, seen)
        const bytes = seen.participant(0).returned.map((call) => values.read(0, call))[0]
        values.close()
        value = bytes ? decode(bytes) : undefined
        return result
      })
      return { result, value }
    },

    async close(): Promise<void> {
      await host.close()
      for (const settled of await Promise.allSettled(baselines.values()))
        if (settled.status === 'fulfilled') settled.value.values?.close()
    },
  }
}

async function runAttempt(
  host: Host,
  attempt: Attempt & TrialOptions,
  trial: number,
  baseline: Baseline,
): Promise<{ result: TrialResult; seen: Observations }> {
  const { cell, folder, artifactDir } = attempt
  const seen = await launchCell(host, attempt)
  const sanitizer = cell.sanitizer && (await readSanitizer(cell.sanitizer, folder, seen))
  const faults = [
    ...(sanitizer?.faults ?? []),
    ...observedFaults(cell, seen),
    ...layerFaults(cell, seen, cell.backend.layer, baseline.layer),
    ...binaryFaults(cell, seen, baseline.binaries),
    ...valueFaults(cell, seen, folder, baseline),
  ]
  if (faults.length > 0 && isDiskFull(folder))
    faults.unshift(cellFault('harness-error', `The disk that holds ${folder} is full. Free some space, or set TMPDIR.`))
  const result: TrialResult = {
    ...judge(cell, trial, seen, faults),
    compared: baseline.values !== null,
    stacks: [...(sanitizer?.stacks ?? []), ...(await describeStacks(seen, attempt.bundle))],
    artifacts: artifactDir ? await moveArtifacts(folder, artifactDir) : [],
    notices: [baseline.notices, sanitizer?.notices ?? [], unmadeChecks(cell, seen)].flat(),
  }
  return { result: withBaseline(cell, result, baseline), seen }
}

/** The result of a trial that never started: skipped for a reason, or with one fault. */
function unstarted(cell: Cell, trial: number, why: string | Fault): TrialResult {
  const seen = new Observations()
  if (typeof why === 'string') seen.skipped = why
  return judge(cell, trial, seen, typeof why === 'string' ? [] : [why])
}

/** A failure is not kept: it may have been the machine's, or an abort. */
function cached<T>(cache: Map<string, Promise<T>>, key: string, make: () => Promise<T>): Promise<T> {
  const promise = cache.get(key) ?? make()
  if (!cache.has(key)) promise.catch(() => cache.delete(key))
  cache.set(key, promise)
  return promise
}

function singleCall(file: string, limits: Limits): Cell {
  return {
    id: basename(file),
    backend: { name: 'default', layer: null, env: {} },
    workload: { name: basename(file), file, compare: false, tolerance: null, resources: {}, group: null, after: [] },
    runtime: currentRuntime(),
    ...{ mode: 'serial', workers: 1, iterations: 1, seed: 0, plan: null, repeat: 1, sanitizer: null, skip: null },
    expected: { outcome: 'passed' },
    limits,
  }
}
