/** The code under test crashed, hung or exited while it loaded, so no cell could be run. */
export class LoadFaultError extends Error {
  override readonly name = 'LoadFaultError'
  readonly exitCode = 1
}

/** Bad usage or config. The message names the file or flag, the cause and the fix. */
export class UsageError extends Error {
  override readonly name = 'UsageError'
  readonly exitCode = 2
}

/** A filter left nothing to run. */
export class NoCellsError extends Error {
  override readonly name = 'NoCellsError'
  readonly exitCode = 3
}

/** The harness or its environment failed. */
export class HarnessError extends Error {
  override readonly name = 'HarnessError'
  readonly exitCode = 4
}

/** The message of anything that can be thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | null)?.code
}
