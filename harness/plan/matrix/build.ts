import { adapterOf } from '../../host/runtime/adapters.js'
import type { Cell, CellWorkload, Runtime } from '../../model/cell.js'
import type { ResolvedBackend, ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { MODES, type ModeName } from '../../model/modes.js'
import { cellBackendOf } from '../config/backends.js'
import { MAX } from '../config/defaults.js'
import { commandCell } from './command-cell.js'
import { expectationOf } from './expectation.js'
import { kindsOf, planOf } from './plan.js'
import { whyNotInMode } from './test-files.js'

/** Every cell of a config, by runtime, backend, mode and workload. The same config always gives the same cells. */
export function cellsOf(config: ResolvedConfig): Cell[] {
  refuseTooLarge(config)
  return config.runtimes.flatMap((runtime) =>
    config.backends.flatMap((backend) => [
      ...config.modes.flatMap((mode) =>
        config.workloads.map((workload) => cellOf(config, runtime, backend, mode, workload)),
      ),
      ...(config.commands ?? []).map((command) => commandCell(config, runtime, backend, command)),
    ]),
  )
}

function cellOf(
  config: ResolvedConfig,
  runtime: Runtime,
  backend: ResolvedBackend,
  mode: ModeName,
  workload: CellWorkload,
): Cell {
  const { workers, seed, repeat, limits, sanitizer, unsupported } = config
  const adapter = adapterOf(runtime)
  const whyNot = (name: ModeName): string | null => adapter.whyNotMode(MODES[name]) ?? unsupported[name] ?? null
  const runnableModes = config.modes.filter((name) => whyNot(name) === null)
  const plan = MODES[mode].workers === 'mixed' ? planOf(kindsOf(runnableModes), workers, seed, workload.name) : null
  const suffix = config.runtimes.length > 1 ? `@${runtime.label}` : ''
  const position = { backend, mode, workload: workload.name, workers, plan }
  const serially = expectationOf({ ...position, mode: 'serial', plan: null }, config.expect)
  return {
    id: `${backend.name}/${mode}/${workload.name}${suffix}`,
    // A test file has no `layer()`, and is judged by what it loads.
    backend: {
      ...cellBackendOf(backend),
      ...(workload.runAs && (backend.loads || backend.neverLoads) && { layer: null }),
    },
    mode,
    workload,
    runtime,
    workers,
    iterations: workload.iterations ?? config.iterations,
    seed,
    plan,
    repeat,
    expected: expectationOf(position, config.expect),
    ...(serially.outcome !== 'passed' && { expectedSerially: serially }),
    limits,
    sanitizer,
    ...(MODES[mode].checksRules && adapter.isNode && { instruments: ['napi'] }),
    skip: backend.skip ?? whyNot(mode) ?? whyNotInMode(workload, mode),
  }
}

function refuseTooLarge({ backends, modes, workloads, runtimes }: ResolvedConfig): void {
  const axes = Object.entries({ backends, modes, workloads, runtimes })
  const size = axes.reduce((product, [, values]) => product * values.length, 1)
  if (size <= MAX.cells) return
  const factors = axes.map(([axis, values]) => `${values.length} ${axis}`).join(' × ')
  throw new UsageError(
    `The matrix has ${size} cells (${factors}), and the limit is ${MAX.cells}. ` +
      'Narrow it with --backend, --mode or --workload, and run the parts in turn.',
  )
}
