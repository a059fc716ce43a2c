import type { Config } from '../../model/config.js'

/** Gives a config its types. The config is checked when it is used. */
export function defineConfig(config: Config): Config {
  return config
}
