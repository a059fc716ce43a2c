import { basename } from 'node:path'
import { findCommand, whyNoProgram, withLocalPrograms } from '../../host/programs.js'
import { type Cell, NO_TIMEOUT } from '../../model/cell.js'
import type { Overrides } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { resolveBackends } from '../config/backends.js'
import { resolveRuntimes, resolveSettings } from '../config/resolve.js'
import { commandCell, whyNoCommands } from './build.js'

/** The cells of `exec`, one for each runtime. Only flags shape them: the config and the environment are the command's. */
export async function planExec(
  argv: string[],
  overrides: Overrides,
): Promise<{ cells: Cell[]; settings: ReturnType<typeof resolveSettings> }> {
  const cwd = process.cwd()
  const sources = { config: {}, configName: 'the flags', baseDir: cwd, overrides, env: {} }
  const settings = resolveSettings(sources)
  if (overrides.timeout === undefined) settings.limits.timeoutMs = NO_TIMEOUT
  const runtimes = await resolveRuntimes(sources)
  const refusal = runtimes.map(whyNoCommands).find((reason) => reason !== null)
  if (refusal) throw new UsageError(`${refusal} Leave out --runtime.`)

  const [program = ''] = argv
  const usesOwnNode = overrides.runtimes === undefined
  const isRuntime = program === 'node' && !usesOwnNode
  if (!isRuntime && findCommand(program, cwd, withLocalPrograms(cwd, process.env.PATH)) === null)
    throw new UsageError(whyNoProgram(program, cwd))

  const command = { name: basename(program), cwd, argv, attached: true, usesOwnNode }
  const cells = runtimes.flatMap((runtime) =>
    resolveBackends(sources).map((backend) =>
      commandCell({ ...settings, runtimes, expect: [] }, runtime, backend, command),
    ),
  )
  return { cells, settings }
}
