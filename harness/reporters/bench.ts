import type { BenchPoint, BenchResult } from '../model/bench.js'
import { counted } from '../model/quantities.js'

const COLUMNS: Record<string, (point: BenchPoint) => string> = {
  backend: (point) => point.backend,
  mode: (point) => point.mode,
  workers: (point) => String(point.workers),
  round: (point) => `${point.roundMs.toFixed(2)} ms`,
  'slowest worker': (point) => `${point.slowestWorkerMs.toFixed(2)} ms`,
  'speed-up': (point) => `${point.speedup.toFixed(2)}×`,
  efficiency: (point) => `${Math.round(point.efficiency * 100)}%`,
}
const TEXT_COLUMNS = 2

/** The result of `isomatrix bench` as a table. */
export function benchText({ problem, host, runtime, points, skipped }: BenchResult): string {
  const columns = Object.entries(COLUMNS).map(([title, show], index) => {
    const texts = [title, ...points.map(show)]
    const width = Math.max(...texts.map((text) => text.length))
    return texts.map((text) => (index < TEXT_COLUMNS ? text.padEnd(width) : text.padStart(width)))
  })
  return [
    `Gaussian mixture: ${counted(problem.rows, 'row')}, ${problem.dimensions} dimensions, ${problem.components} components`,
    `${runtime}, ${counted(host.cores, 'core')}, ${host.cpu}`,
    '',
    ...Array.from({ length: points.length + 1 }, (_, line) => columns.map((texts) => texts[line]).join('  ')),
    ...skipped.map(({ backend, mode, reason }) => `Skipped ${backend} with ${mode}: ${reason}.`),
    '',
  ].join('\n')
}
