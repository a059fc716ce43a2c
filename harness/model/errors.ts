/** Bad usage or config. The message names the file or flag, the cause and the fix. */
export class UsageError extends Error {
  override readonly name = 'UsageError'
  readonly exitCode = 2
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
