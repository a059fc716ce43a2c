// Finds the fewest test files that still show a fault. The others are emptied, which works under any command.
import { realpathSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { repeatUntil } from '../../diagnose/extra-trials.js'
import { orElse } from '../../host/or-else.js'
import type { TestRunner } from '../../model/trial.js'
import type { Bench } from './bench.js'
import { showsFault } from './judge.js'

/** These two runners fail a file that has no test, which could end the run early. */
const EMPTY_FILES: Partial<Record<TestRunner, string>> = {
  vitest: "import { test } from 'vitest'\ntest('left out', () => {})\n",
  jest: "(globalThis.test ?? require('@jest/globals').test)('left out', () => {})\n",
}

/** Drops ever smaller parts of the list, for as long as the rest `shows` the fault. Each shorter list is yielded. */
export async function* narrow<T>(all: T[], shows: (kept: T[]) => Promise<boolean>): AsyncGenerator<T[]> {
  let kept = all
  for (let size = Math.ceil(kept.length / 2); kept.length > 1; size = Math.ceil(size / 2)) {
    for (let start = 0; start < kept.length; ) {
      const rest = kept.toSpliced(start, size)
      if (rest.length > 0 && (await shows(rest))) {
        kept = rest
        yield kept
      } else start += size
    }
    if (size === 1) return
  }
}

/** Yields each shorter list that it finds, so that the last one stands if time runs out. */
export async function* fewestFiles(bench: Bench): AsyncGenerator<string[]> {
  const { finding, folder, baseline, session } = bench
  // A run that crashed may not have reached every file.
  const runs = [...baseline.runs, ...bench.attempts.flatMap((attempt) => attempt.runs)]
  const runners = new Map(runs.flatMap(({ tests }) => tests.map(({ file, runner }) => [file, runner] as const)))
  const all = [...runners.keys()].sort()
  if (all.length < 2) return
  session.say(`Looking for the fewest of ${all.length} test files that show it`)

  const shows = async (kept: string[]): Promise<boolean> => {
    const edits = [...runners]
      .filter(([file]) => !kept.includes(file))
      .map(([file, runner]) => ({ path: orElse(file, () => realpathSync(file)), text: EMPTY_FILES[runner] ?? '' }))
    const seen = await repeatUntil(
      { most: bench.glance, jobs: session.jobs },
      async () => showsFault(await bench.run({ edits }), baseline.signatures),
      (results) => results.includes(true),
    )
    return seen.includes(true)
  }
  const named = (files: string[]): string[] => files.map((file) => relative(folder, file))
  const struck = all.filter((file) => finding.testFile !== null && file === resolve(folder, finding.testFile))
  if (struck.length > 0 && (await shows(struck))) yield named(struck)
  else for await (const kept of narrow(all, shows)) yield named(kept)
}
