import { availableParallelism, cpus } from 'node:os'
import type { BenchBackend, BenchMode, BenchPoint, BenchResult } from '../model/bench.js'
import { median } from '../model/collections.js'
import { type MixtureOptions, startMixture } from './mixture/mixture.js'
import type { Component } from './mixture/model.js'
import { sampleProblem } from './mixture/sample.js'
import { whyNoAddon, whyNoProcesses } from './start-workers.js'

export interface BenchPlan extends Pick<BenchResult, 'seed' | 'problem' | 'minDurationMs'> {
  backends: BenchBackend[]
  modes: BenchMode[]
  /** Rising, from 1. */
  workers: number[]
}

/** Untimed rounds, in which V8 compiles the kernel and each process first touches its pages. */
const WARM_UP_ROUNDS = 3
const MIN_ROUNDS = 3

/** Times the Gaussian mixture's expectation step at each point of the plan, one point at a time. */
export async function measureScaling(
  plan: BenchPlan,
  signal: AbortSignal,
  onPoint: (point: BenchPoint) => void,
): Promise<BenchResult> {
  const { seed, problem, minDurationMs } = plan
  const result: BenchResult = {
    formatVersion: 1,
    startedAt: new Date().toISOString(),
    seed,
    runtime: `node ${process.versions.node}`,
    host: { cpu: cpus()[0]?.model.trim() ?? 'unknown', cores: availableParallelism() },
    problem,
    minDurationMs,
    points: [],
    skipped: [],
  }
  const { data, model } = sampleProblem(seed, problem)
  for (const { backend, mode } of plan.backends.flatMap((backend) => plan.modes.map((mode) => ({ backend, mode })))) {
    const reason = (mode === 'processes' ? whyNoProcesses() : null) ?? (backend === 'native' ? whyNoAddon() : null)
    if (reason !== null) {
      result.skipped.push({ backend, mode, reason })
      continue
    }
    let oneWorkerMs: number | undefined
    for (const workers of plan.workers) {
      const times = await timeRounds({ ...problem, data, backend, mode, workers, signal }, model, minDurationMs)
      oneWorkerMs ??= times.roundMs
      const speedup = oneWorkerMs / times.roundMs
      const point = { backend, mode, workers, ...times, speedup, efficiency: speedup / workers }
      result.points.push(point)
      onPoint(point)
    }
  }
  return result
}

async function timeRounds(options: MixtureOptions, model: Component[], minDurationMs: number) {
  const mixture = await startMixture(options)
  try {
    for (let round = 0; round < WARM_UP_ROUNDS; round++) await mixture.step(model)
    const [durations, slowest]: [number[], number[]] = [[], []]
    for (let totalMs = 0; totalMs < minDurationMs || durations.length < MIN_ROUNDS; ) {
      const { durationMs, slowestWorkerMs } = await mixture.step(model)
      durations.push(durationMs)
      slowest.push(slowestWorkerMs)
      totalMs += durationMs
    }
    return { rounds: durations.length, roundMs: median(durations), slowestWorkerMs: median(slowest) }
  } finally {
    await mixture.close()
  }
}
