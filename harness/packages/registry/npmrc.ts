// npm's settings, which most other package managers read too.
import { entriesOf, envLayer, type Layer, readLayers, valuesOf } from './layers.js'

export interface NpmLayers {
  env: Layer
  /** The user's file, then the machine's. */
  user: Layer[]
}

export function readNpmrcs(files: string[], whose: 'project' | 'user'): Promise<Layer[]> {
  return readLayers(files, whose, async (text) => valuesOf(entriesOf((await import('ini')).parse(text))))
}

/** The settings in variables that start with `prefix`, named as npm names them. */
export function settingsInEnv(prefix: string): Layer {
  const pairs = Object.entries(process.env)
    .filter(([name, value]) => name.toLowerCase().startsWith(prefix) && value !== '')
    .map(([name, value]): [string, unknown] => {
      const key = name.slice(prefix.length)
      return [/^(\/\/|@)/.test(key) ? key : key.toLowerCase(), value]
    })
    // `yarn run` of Yarn 1 passes on its built-in default, whatever the project's files say.
    .filter(([key, value]) => !(key === 'registry' && /^https:\/\/registry\.yarnpkg\.com\/?$/.test(String(value))))
  return envLayer(`the variables ${prefix}*`, valuesOf(pairs))
}
