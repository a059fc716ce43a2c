// What a run that tries a fix tells the Node processes of its command.

/** The variable that holds a `FixSetup`, as JSON. */
export const FIX_VARIABLE = 'ISOMATRIX_FIX'

/** What a process exits with when a package under trial has ended it early, as if all were well. */
export const ENDED_BY_PACKAGE = 86

export interface FixSetup {
  /** The folder of a package that was swapped in. */
  swapped?: string
  /** For every worker thread. */
  stackSizeMb?: number
}
