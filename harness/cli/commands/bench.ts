import { availableParallelism } from 'node:os'
import { type BenchPlan, measureScaling } from '../../map-reduce/bench.js'
import type { BenchBackend, BenchMode, BenchResult } from '../../model/bench.js'
import { NoCellsError } from '../../model/errors.js'
import { counted } from '../../model/quantities.js'
import { DEFAULTS, MAX } from '../../plan/config/defaults.js'
import { matchNames } from '../../plan/config/names.js'
import { parseDuration, parseInteger } from '../../plan/config/units.js'
import { benchText } from '../../reporters/bench.js'
import { deliver } from '../../reporters/destination.js'
import { chooseReports } from '../../reporters/index.js'
import type { Invocation } from '../invocation.js'
import { withDefaultReporter } from '../reported-run.js'
import { withSignals } from '../signals.js'

type Flags = Partial<
  Record<'backend' | 'mode' | 'workers' | 'reporter', string[]> & Record<'rows' | 'duration' | 'seed', string>
>

const BACKENDS: BenchBackend[] = ['js', 'native']
const MODES: BenchMode[] = ['threads', 'processes']
const MAX_ROWS = 10_000_000

const REPORTERS: Record<string, (result: BenchResult) => string | Promise<string>> = {
  pretty: benchText,
  json: (result) => `${JSON.stringify(result, null, 2)}\n`,
  html: async (result) => (await import('../../reporters/html/bench.js')).benchHtml(result),
}

export default async function bench(invocation: Invocation): Promise<number> {
  const flags: Flags = invocation.flags
  const plan = planOf(flags)
  const reports = chooseReports(withDefaultReporter(flags.reporter), REPORTERS)
  return withSignals(async (signal) => {
    const result = await measureScaling(plan, signal, ({ backend, mode, workers, rounds }) => {
      process.stderr.write(`${backend}, ${mode}, ${counted(workers, 'worker')}: ${rounds} rounds\n`)
    })
    if (result.points.length === 0) throw new NoCellsError(`Nothing could be measured: ${result.skipped[0]?.reason}.`)
    for (const { file, entry: render } of reports) deliver(file, await render(result))
    return 0
  })
}

function planOf(flags: Flags): BenchPlan {
  const workers = flags.workers?.map((text) => parseInteger(text, '--workers', 1, MAX.workers)) ?? defaultWorkers()
  return {
    backends: matchNames(flags.backend ?? BACKENDS, BACKENDS, 'backend', '--backend'),
    modes: matchNames(flags.mode ?? MODES, MODES, 'mode', '--mode'),
    workers: [...new Set([1, ...workers])].sort((a, b) => a - b),
    problem: { rows: parseInteger(flags.rows ?? 100_000, '--rows', 1, MAX_ROWS), dimensions: 8, components: 8 },
    minDurationMs: parseDuration(flags.duration ?? '1s', '--duration'),
    seed: parseInteger(flags.seed ?? DEFAULTS.seed, '--seed', 0, MAX.seed),
  }
}

function defaultWorkers(): number[] {
  const cores = Math.min(availableParallelism(), MAX.workers)
  return [...Array.from({ length: Math.ceil(Math.log2(cores)) }, (_, power) => 2 ** power), cores]
}
