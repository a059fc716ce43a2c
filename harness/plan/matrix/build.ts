import { adapterOf } from '../../host/runtime/adapters.js'
import { type Cell, type CellWorkload, OUTSIDE, type Runtime } from '../../model/cell.js'
import type { NamedCommand, ResolvedBackend, ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { MODES, type ModeName, WORKER_KINDS, type WorkerKind } from '../../model/modes.js'
import { seededRandom } from '../../model/random.js'
import { cellBackendOf } from '../config/backends.js'
import { MAX } from '../config/defaults.js'
import { expectationOf } from './expectation.js'
import { whyNotInMode } from './test-files.js'

/** Every cell of a config, by runtime, backend, mode and workload. The same config always gives the same cells. */
export function cellsOf(config: ResolvedConfig): Cell[] {
  refuseTooLarge(config)
  return config.runtimes.flatMap((runtime) =>
    config.backends.flatMap((backend) => [
      ...config.modes.flatMap((mode) =>
        config.workloads.map((workload) =>
          (workload.command ? testsCell : cellOf)(config, runtime, backend, mode, workload),
        ),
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

/** Tests are written to run alone, and may use ports and files outside their view. So their trials take turns. */
function testsCell(...position: Parameters<typeof cellOf>): Cell {
  const { instruments: _, ...cell } = cellOf(...position)
  const { backend, workload, runtime } = cell
  return {
    ...{ ...cell, workers: 0, iterations: 0, plan: null },
    backend: { ...backend, layer: null },
    workload: { ...workload, group: workload.group ?? OUTSIDE },
    command: { argv: workload.command ?? [], unattended: true, tests: {} },
    skip: cell.skip ?? whyNoCommands(runtime),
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

/** What `random` mixes in a run of these modes: fork(2) takes part only where the run has opted in to it. */
function kindsOf(modes: ModeName[]): WorkerKind[] {
  return WORKER_KINDS.filter((kind) => !MODES[kind].forks || modes.includes(kind))
}

/** How each worker of a `random` cell starts. All backends share a plan, so that their cells can be compared. */
function planOf(kinds: WorkerKind[], workers: number, seed: number, workload: string): WorkerKind[] {
  const random = seededRandom('plan', seed, workload)
  for (;;) {
    const plan = Array.from({ length: workers }, () => kinds[Math.floor(random() * kinds.length)] as WorkerKind)
    // A plan of one kind only repeats that kind's own mode.
    if (new Set(plan).size >= Math.min(2, workers, kinds.length)) return plan
  }
}

type CommandSettings = Pick<ResolvedConfig, 'runtimes' | 'expect' | 'seed' | 'repeat' | 'limits' | 'sanitizer'>

/** The cell of a command on one runtime and backend. */
export function commandCell(
  config: CommandSettings,
  runtime: Runtime,
  backend: ResolvedBackend,
  named: NamedCommand,
): Cell {
  const { name, cwd, resources = {}, group = null, after = [], ...command } = named
  const { seed, repeat, limits, sanitizer } = config
  const suffix = config.runtimes.length > 1 ? `@${runtime.label}` : ''
  const shape = { mode: 'command', workers: 0, plan: null } as const
  return {
    id: `${backend.name}/command/${name}${suffix}`,
    // A command has no `layer()` to report one with.
    backend: { ...cellBackendOf(backend), layer: null },
    ...shape,
    workload: { name, file: cwd, compare: false, tolerance: null, resources, group, after },
    command,
    ...{ runtime, iterations: 0, seed, repeat, limits, sanitizer },
    expected: expectationOf({ ...shape, backend, workload: name }, config.expect),
    skip: backend.skip ?? whyNoCommands(runtime),
  }
}

/** A command is put on a runtime by making that its `node`, and neither Bun nor Deno takes Node's command line. */
export function whyNoCommands(runtime: Runtime): string | null {
  const { isNode, title, name } = adapterOf(runtime)
  return isNode ? null : `${title} cannot stand in for a command's node. Name it in the command, as in "${name} test".`
}
