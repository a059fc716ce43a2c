import type { Config, ResolvedConfig } from '../model/config.js'
import { resolveConfig } from '../plan/config/resolve.js'
import { validateConfig } from '../plan/config/validate.js'
import { partOf } from '../plan/shards.js'

type Matrix = ReturnType<typeof partOf> & { resolved: ResolvedConfig }

/** The matrix of a config that came from a user's code, checked like one from a file. */
export async function matrixOf(config: Config, baseDir: string | undefined): Promise<Matrix> {
  const resolved = await resolveConfig(validateConfig(config, 'the config'), { baseDir })
  return { resolved, ...partOf(resolved) }
}
