// What `exec --try-fixes` found out about one finding.

export interface Rate {
  failed: number
  of: number
}

export interface FixSearch {
  /** How often the fault struck with nothing changed. */
  rate: Rate
  /** The clean runs that it takes to rule out luck at that rate. Null if the fault did not come again. */
  needed: number | null
  /** In the order in which they were tried. */
  attempts: FixAttempt[]
  /** Why it ended with work left. */
  stopped: 'budget' | 'interrupt' | null
  /** The fewest test files that were seen to show the fault, from the command's folder. Null if none were left out. */
  testFiles: string[] | null
  /** The report for the maintainer, relative to the run folder. */
  bugReport: string | null
}

export interface FixAttempt {
  kind: 'upgrade' | 'runtime' | 'install' | 'setting' | 'code'
  /** Such as `bcrypt 6.0.1`. */
  title: string
  verdict: FixVerdict
  tried: Rate
  /** What a verdict rests on, such as the other fault's message. */
  detail: string | null
}

export type FixVerdict =
  'works' | 'hides' | 'same-fault' | 'other-fault' | 'command-fails' | 'fewer-tests' | 'too-few-runs' | 'not-tried'

export const FIX_VERDICTS: Record<FixVerdict, string> = {
  works: 'works',
  hides: 'only hides the fault',
  'same-fault': 'the same fault',
  'other-fault': 'another fault',
  'command-fails': 'the command fails',
  'fewer-tests': 'not all tests ran',
  'too-few-runs': 'too few runs to rule out luck',
  'not-tried': 'not tried',
}

/** Such as `bcrypt 6.0.1: the same fault (1 of 3 runs failed)`. */
export function attemptText({ title, verdict, tried, detail }: FixAttempt): string {
  const count = tried.of > 0 ? ` (${tried.failed} of ${tried.of} ${tried.of === 1 ? 'run' : 'runs'} failed)` : ''
  return `${title}: ${FIX_VERDICTS[verdict]}${count}${detail ? `. ${detail}` : ''}`
}
