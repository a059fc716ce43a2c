import { adapterOf } from '../../host/runtime/adapters.js'
import type { Cell, Runtime } from '../../model/cell.js'
import type { NamedCommand, ResolvedBackend, ResolvedConfig } from '../../model/config.js'
import { cellBackendOf } from '../config/backends.js'
import { expectationOf } from './expectation.js'

type Settings = Pick<ResolvedConfig, 'runtimes' | 'expect' | 'seed' | 'repeat' | 'limits' | 'sanitizer'>

/** The cell of a command on one runtime and backend. */
export function commandCell(config: Settings, runtime: Runtime, backend: ResolvedBackend, named: NamedCommand): Cell {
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
