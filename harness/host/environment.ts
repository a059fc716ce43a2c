// Builds the environments of cells. Windows takes `Path` and `PATH` for one variable, and a plain object does not.
export type Environment = Record<string, string>

const IS_WINDOWS = process.platform === 'win32'

/** Later layers win. On Windows all names become upper case, so that each variable can be found under one spelling. */
export function mergeEnvironments(...layers: (NodeJS.ProcessEnv | undefined)[]): Environment {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}))
  return Object.fromEntries(entries.map(([name, value]) => [IS_WINDOWS ? name.toUpperCase() : name, value as string]))
}

/** The variables that make this a process's temporary folder. */
export function temporaryFolderVariables(folder: string): Environment {
  return { TMPDIR: folder, ...(IS_WINDOWS && { TEMP: folder, TMP: folder }) }
}
