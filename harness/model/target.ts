/** The package or `.node` file under test. */
export interface Target {
  /** `registry` if it was installed just for this check. */
  origin: 'registry' | 'local'
  /** What a script imports: a package name with its subpath, or `./file.node`. */
  specifier: string
  /** The package's name. Null for a `.node` file. */
  name: string | null
  version: string | null
  /** The package's folder. Null for a `.node` file. */
  folder: string | null
  /** The absolute path of the file that `specifier` stands for. */
  entry: string
  /** Package names that workloads must resolve elsewhere: name to the folder that holds `node_modules`. */
  resolveFrom: Record<string, string>
  /** Whether it was installed just for this check, without running its install scripts. */
  scriptsSkipped: boolean
}

/** The name of the workload that only loads the target. `check` always adds it. */
export const LOAD = 'load'

/** The name of a workload that comes with isomatrix. Reports speak of its "built-in calls". */
export const SHIPPED = 'shipped'
