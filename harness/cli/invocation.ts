import type { Overrides } from '../model/config.js'

/** What a command is called with. */
export interface Invocation {
  /** The positional arguments. */
  args: string[]
  /** What follows `--`, for a command that takes its calls from tests. */
  tests?: string[] | undefined
  /** Options that have no config key, by their names in camel case: `--allow-scripts` is `allowScripts`. */
  flags: Record<string, string | string[] | boolean | undefined>
  /** Options that have one. Pass them to `resolveConfig`, which checks them: numbers are still text here. */
  overrides: Overrides
}

/** The default export of a file in `commands/`. It gives the exit code, or throws an error that has one. */
export type CommandHandler = (invocation: Invocation) => Promise<number>
