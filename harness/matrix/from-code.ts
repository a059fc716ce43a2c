import { resolveConfig } from '../config/resolve.js'
import type { Config, ResolvedConfig } from '../config/types.js'
import { validateConfig } from '../config/validate.js'
import { partOf } from '../shard/part.js'

type Matrix = ReturnType<typeof partOf> & { resolved: ResolvedConfig }

/** The matrix of a config that came from a user's code, checked like one from a file. */
export async function matrixOf(config: Config, baseDir: string | undefined): Promise<Matrix> {
  const resolved = await resolveConfig(validateConfig(config, 'the config'), { baseDir })
  return { resolved, ...partOf(resolved) }
}
