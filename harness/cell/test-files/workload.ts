// Makes a workload of a test file: one call is one run of all its tests.
import { seededRandom } from '../../model/random.js'
import type { WorkloadContext } from '../../model/workload.js'
import { openMocha } from './mocha.js'
import { openNodeTest } from './node-test.js'
import type { Prepare, Results, RunFile, TestFile } from './run.js'
import { openScript } from './script.js'

/** What a call returns. A worker that skips a test which the serial run passed thus has a wrong result. */
type Counts = { passed: number; skipped: number } | undefined

const OPEN: Record<TestFile['kind'], (file: TestFile) => Prepare | Promise<Prepare>> = {
  mocha: openMocha,
  'node:test': openNodeTest,
  script: openScript,
}

/** `interruptionSeed` is null unless the mode stops its workers soon after their first call. */
export async function workloadOf(
  file: TestFile,
  interruptionSeed: string | null,
): Promise<(context: WorkloadContext) => Promise<Counts>> {
  const prepare = await OPEN[file.kind](file)
  const firstRun = await prepare()
  let runs = 0
  let last: Promise<unknown> = Promise.resolve()
  let begun: Promise<Counts> | null = null

  /** The frameworks keep their state in globals, so a run waits for the one before it. */
  function runOnce(onTest: () => void): Promise<Counts> {
    const counts = last.then(async () => {
      const number = ++runs
      const run: RunFile = number === 1 ? firstRun : await prepare()
      return judge(await run(onTest), number)
    })
    last = counts.catch(() => {})
    return counts
  }

  return async ({ heartbeat, worker }) => {
    const current = begun ?? runOnce(heartbeat)
    begun = null
    const counts = await current
    if (interruptionSeed === null || runs > 1 || !counts) return counts
    // A stop just after the first call would only ever meet the file's first tests. So that call lasts until the second
    // run has reached a test that the seed picks, and the next call is the rest of that run.
    let testsToGo = Math.floor(seededRandom(interruptionSeed, worker)() * counts.passed)
    await new Promise((reached) => {
      begun = runOnce(() => testsToGo-- === 0 && reached(null))
      begun.then(reached, reached)
    })
    return counts
  }
}

function judge(results: Results | undefined, run: number): Counts {
  if (!results) return undefined
  const { passed, skipped, failures } = results
  const [first] = failures
  if (first) {
    const others = failures.length > 1 ? ` (and ${failures.length - 1} more)` : ''
    const again = run > 1 ? `, in this thread's run ${run} of the file` : ''
    const summary = `"${first.test}"${others} failed${again}: ${Object(first.error).message ?? first.error}`
    throw testFailure(
      summary,
      failures.map(({ test, error }) => `${test}\n${Object(error).stack ?? error}`),
      first.error,
    )
  }
  if (passed > 0) return { passed, skipped }
  const why =
    skipped > 0
      ? `${skipped} skipped`
      : run > 1
        ? 'they are declared by a module that is evaluated only once. Have it export a function that declares them'
        : 'the file declares none, or a filter leaves none'
  throw testFailure(`No test ran: ${why}.`, [])
}

function testFailure(message: string, details: string[], cause?: unknown): Error {
  return Object.assign(new Error(message, { cause }), { name: 'TestFailure', stack: details.join('\n\n') || message })
}
