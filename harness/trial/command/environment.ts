// The environment in which a cell's command runs.

import { mkdirSync, realpathSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { TMP_FOLDER } from '../../cell/protocol.js'
import { type Environment, mergeEnvironments, temporaryFolderVariables } from '../../host/environment.js'
import { findCommand, withLocalPrograms } from '../../host/programs.js'
import { SYSTEM } from '../../host/system.js'
import type { Cell, CellCommand } from '../../model/cell.js'
import { SELECTORS } from '../launch.js'

const OUTER_COMMANDS = 'ISOMATRIX_OUTER_COMMANDS'
const markOf = ({ workload }: Cell, { argv }: CellCommand): string => JSON.stringify([workload.file, argv])

/** A suite that holds `describeMatrix` of a config which lists that suite would start itself without end. */
export function isInsideItself(cell: Cell, command: CellCommand): boolean {
  return !command.attached && (process.env[OUTER_COMMANDS]?.includes(markOf(cell, command)) ?? false)
}

/** `granted` tells the command what the scheduler gave it. */
export function commandEnvironment(
  cell: Cell,
  command: CellCommand,
  folder: string,
  granted: Environment = {},
): { env: Environment; path: string } {
  const env = mergeEnvironments(process.env)
  if (!command.attached) {
    for (const name of SELECTORS) delete env[name]
    // A suite may ask which backend it is on. A matrix inside it then runs only that backend too.
    if (cell.backend.name !== 'default') env.ISOMATRIX_BACKEND = cell.backend.name
    env[OUTER_COMMANDS] = `${env[OUTER_COMMANDS] ?? ''}${markOf(cell, command)}`
    Object.assign(env, temporaryFolderVariables(join(folder, TMP_FOLDER)))
  }
  Object.assign(env, mergeEnvironments(granted, cell.backend.env))
  let path = withLocalPrograms(cell.workload.file, env.PATH)
  if (!command.usesOwnNode && !findsRuntime(cell, path)) path = `${runtimeFolder(cell, folder)}${delimiter}${path}`
  return { env: { ...env, PATH: path }, path }
}

function findsRuntime({ runtime, workload }: Cell, path: string): boolean {
  const node = findCommand('node', workload.file, path)
  return node !== null && realpathSync.native(node) === realpathSync.native(runtime.path)
}

/** A folder in which `node` is the runtime. Its own folder may name it otherwise, and may hide other programs. */
function runtimeFolder({ runtime }: Cell, folder: string): string {
  // On Windows, making a link takes a privilege.
  if (!SYSTEM.hasSignals) return dirname(runtime.path)
  const programs = join(folder, 'bin')
  mkdirSync(programs)
  symlinkSync(runtime.path, join(programs, 'node'))
  return programs
}
