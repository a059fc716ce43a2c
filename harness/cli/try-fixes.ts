// What `--try-fixes` changes in `exec`, and how a plain `exec` suggests it.
import { type Cell, NO_TIMEOUT } from '../model/cell.js'
import { createMask } from '../record/secrets/mask.js'
import type { ResultStep } from '../run/options.js'

export const DEFAULT_BUDGET_MS = 600_000
/** A fault that strikes one run in five is then met 99 times in 100. */
const MOST_FIRST_RUNS = 20
/** The flags that would mean something else, or do harm, in the command that is suggested. */
const NOT_CARRIED = /^--(duration|record|out|max-failures|reporter)(=|$)/

/** It runs until it first fails, for a third of the budget at most. With `repeat`, the user has said how often. */
export function untilItFails(cell: Cell, budgetMs: number, repeat: number | null): Cell {
  const stopAfter = { unexpected: 1, hangs: 1, ...(repeat === null && { ms: budgetMs / 3 }) }
  const hasTimeout = cell.limits.timeoutMs !== NO_TIMEOUT
  // These runs may be killed, and there may be many, so they must not write to the project.
  const command = cell.command && { ...cell.command, unattended: !hasTimeout, inView: true as const }
  return { ...cell, command, repeat: repeat ?? MOST_FIRST_RUNS, stopAfter }
}

/** `given` are the words that came after `exec`, the command's own included. */
export function suggestTrying(given: string[], command: string[]): ResultStep {
  return (result, { cells }) => {
    if (!result.findings.some(({ standing }) => standing === 'new')) return result
    const own = given.slice(0, given.length - command.length).filter((word) => word !== '--')
    const isValueOfDropped = (index: number): boolean =>
      NOT_CARRIED.test(own[index - 1] ?? '') && !own[index - 1]?.includes('=')
    const flags = own.filter((word, index) => !NOT_CARRIED.test(word) && !isValueOfDropped(index))
    // Ctrl-C showed this hang, and under --try-fixes it would end the search.
    const needsTimeout =
      !flags.some((word) => word.startsWith('--timeout')) &&
      result.findings.some(({ outcome }) => outcome === 'timed-out')
    const timeout = needsTimeout ? ['--timeout', `${Math.ceil(result.durationMs / 1000)}s`] : []
    const { argv } = createMask({ cells }).input({ argv: command })
    return { ...result, next: ['npx', 'isomatrix', 'exec', '--try-fixes', ...flags, ...timeout, '--', ...argv] }
  }
}
