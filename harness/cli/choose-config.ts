import { dirname } from 'node:path'
import type { ResolvedConfig } from '../model/config.js'
import { UsageError } from '../model/errors.js'
import { existingFile, shownPath } from '../plan/config/files.js'
import { findConfigFile, loadConfig, type OnRead } from '../plan/config/load.js'
import { resolveConfig } from '../plan/config/resolve.js'
import type { Invocation } from './invocation.js'

/** The config that a command line means: the reference one, a file's, or none but the workload files given. */
export async function chooseConfig(
  { args, flags, overrides: given }: Invocation,
  onRead?: OnRead,
): Promise<ResolvedConfig> {
  const overrides = { ...given, workloads: args }
  if (flags.reference) {
    if (flags.config) throw new UsageError('--config and --reference each choose the whole matrix. Give one of them.')
    const { referenceConfig } = await import('../reference/matrix.js')
    return resolveConfig(referenceConfig(), { configName: 'the reference matrix', overrides })
  }
  const file = flags.config ? existingFile(String(flags.config), '.', '--config') : findConfigFile(process.cwd())
  if (file !== null) {
    return resolveConfig(await loadConfig(file, onRead), {
      baseDir: dirname(file),
      configName: shownPath(file),
      overrides,
    })
  }
  if (args.length === 0) {
    throw new UsageError(
      'Nothing to run: no workload files were given, and this folder has no isomatrix.config.{ts,mts,js,mjs,cjs,json}. ' +
        'Name a workload file, pass --config FILE, or try the built-in matrix with --reference.',
    )
  }
  return resolveConfig({}, { overrides })
}
