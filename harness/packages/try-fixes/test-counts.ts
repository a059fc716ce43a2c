// How many tests ran, from the summaries that test runners print.
import { stripVTControlCharacters } from 'node:util'

export interface TestCounts {
  passed: number
  failed: number
  skipped: number
  /** The names of those that failed, as far as the output has them. */
  failures: string[]
}

type CountKind = Exclude<keyof TestCounts, 'failures'>

const KINDS: Record<string, CountKind> = {
  ...{ pass: 'passed', passed: 'passed', passing: 'passed' },
  ...{ fail: 'failed', failed: 'failed', failing: 'failed', cancelled: 'failed' },
  ...{ skip: 'skipped', skipped: 'skipped', pending: 'skipped', todo: 'skipped' },
}

const SUMMARIES = [
  // Vitest and Jest
  /^ *Tests:? +(\d.*|no tests)$/gm,
  // Mocha and AVA
  /^ +(\d+ (?:passing|failing|pending)|\d+ tests? (?:passed|failed|skipped|todo))(?: \(.*\))?$/gm,
  // node:test, and TAP
  /^[#\u2139] ((?:pass|fail|cancelled|skipped|skip|todo) +\d+)$/gm,
]

/** As Vitest, Jest, TAP, node:test, AVA and Mocha name a test that failed. */
const FAILURE =
  /^ *(?:FAIL {2}|\u25cf |not ok \d+ (?:- )?|\u2716 |\u2718 \[fail\]: |\d+\) )(.+?)(?: \([\d.]+ ?m?s\))?$/gm

/** Null if the output has no summary. Several, as from the packages of a workspace, are added up. */
export function countTests(output: string): TestCounts | null {
  const text = stripVTControlCharacters(output).replaceAll('\r', '')
  const summaries = SUMMARIES.flatMap((pattern) => [...text.matchAll(pattern)].map(([, summary = '']) => summary))
  if (summaries.length === 0) return null
  const counts = { passed: 0, failed: 0, skipped: 0 }
  for (const part of summaries.flatMap((summary) => summary.split(/[|,]/))) {
    const kind = part
      .match(/[a-z]+/g)
      ?.flatMap((word) => (Object.hasOwn(KINDS, word) ? (KINDS[word] as CountKind) : []))[0]
    // Vitest's "expected fail" is a test that did what it should.
    if (kind) counts[part.includes('expected') ? 'passed' : kind] += Number(/\d+/.exec(part)?.[0] ?? 0)
  }
  return { ...counts, failures: [...new Set([...text.matchAll(FAILURE)].map(([, name = '']) => name))] }
}

/** How many tests a file skips whatever happens. */
export const fixedSkipsIn = (source: string): number =>
  source.match(/^\s*(?:(?:it|test)\.(?:skip|todo)|x(?:it|test))\(/gm)?.length ?? 0
