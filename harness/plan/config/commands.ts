// The config's `commands`, and how they and the workloads share the flags that select cells.
import type { CellWorkload } from '../../model/cell.js'
import type { NamedCommand, ResolvedConfig } from '../../model/config.js'
import { NoCellsError, UsageError } from '../../model/errors.js'
import type { ModeName } from '../../model/modes.js'
import { checkNames } from './names.js'
import { resolveResources } from './resources.js'
import { keyIn, type Sources, selectionOf, settingOf } from './settings.js'
import { selectWorkloads } from './workloads.js'

/** `workloads` are the names that are taken: filters and rules name both alike. */
export function resolveCommands(sources: Sources, workloads: string[]): NamedCommand[] {
  const { config, overrides, baseDir } = sources
  const entries = Object.entries(config.commands ?? {})
  const whereOf = (name: string): string => keyIn(sources, `commands.${name}`)
  checkNames(
    [
      ...(entries.length > 0 ? workloads.map((name) => ({ name, source: 'a workload' })) : []),
      ...entries.map(([name]) => ({ name, source: whereOf(name) })),
    ],
    'command',
  )
  const resources = {
    ...resolveResources(config.resources, (key) => keyIn(sources, `resources.${key}`)),
    ...resolveResources(overrides.resources, (key) => `--${key}`),
  }
  // A suite is written to have its folder and its ports to itself.
  const group = settingOf(sources, 'jobs') === null ? 'commands' : null
  return entries.map(([name, argv]) => ({ name, argv: checked(argv, whereOf(name)), cwd: baseDir, resources, group }))
}

function checked(argv: string[], where: string): string[] {
  if (argv[0]?.trim() && !argv.join().includes('\0')) return argv
  throw new UsageError(`Bad command in ${where}. Give a program's name first, and no NUL character.`)
}

/** What the run selects. Commands ignore the config's `modes`, but not `--mode`, nor files on the command line. */
export function selectSubjects(
  sources: Sources,
  all: { modes: ModeName[]; workloads: CellWorkload[]; commands: NamedCommand[] },
): Pick<ResolvedConfig, 'modes' | 'workloads' | 'commands'> {
  const { workloads, names } = selectWorkloads(all.workloads, sources, all.commands)
  const modes = all.modes.filter((mode) => mode !== 'command')
  if (all.commands.length === 0) return { modes, workloads }

  const hasFiles = [sources.overrides.workloads ?? []].flat().length > 0
  const wantsCommands = selectionOf(sources, 'mode')
    ? all.modes.includes('command')
    : !hasFiles || selectionOf(sources, 'workload') !== null
  const commands = wantsCommands ? all.commands.filter(({ name }) => names.has(name)) : []
  if (commands.length > 0 || (modes.length > 0 && workloads.length > 0)) return { modes, workloads, commands }
  throw new NoCellsError(
    `No cell is selected by the modes ${all.modes.join(', ')}. Commands run in the mode "command", and workloads in the others.`,
  )
}
