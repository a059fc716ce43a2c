// Whether tests that fail beside a copy of themselves do so because their threads share the addon's binary.
import type { TestsOrders } from '../../cell/tests/protocol.js'
import type { Fault, TrialResult, WorkerResult } from '../../model/trial.js'
import { cellFault } from '../../verdict/fault.js'
import type { TestsRun } from './run.js'

type Contrast = NonNullable<TestsOrders['contrast']>

/** With these, a test that fails at random is taken for a race less than once in a hundred times. */
const [ROUNDS, FAILURES] = [5, 3]

/**
 * A binary for each thread ends nothing but the sharing of its globals, so ports, files and other addons stay as they
 * were. Processes show a file that the binary locks, and taking turns a counter of its own that the tests assert on.
 */
export async function findRace(
  failed: TestsRun,
  passes: (contrast?: Contrast) => Promise<boolean>,
): Promise<Fault | null> {
  const [binary] = failed.notes.flatMap((note) => (note.type === 'met' ? note.binary : []))
  if (binary === undefined) return null
  let failures = 0
  for (let round = 0; round < ROUNDS; round++) {
    const changes = ['own-binary', 'own-process', ...(round === 0 ? ['in-turn'] : [])] as Contrast['change'][]
    for (const change of changes) if (!(await passes({ change, binary }))) return null
    if (failures < FAILURES && !(await passes())) failures++
    if (failures + ROUNDS - round <= FAILURES) return null
  }
  const message = `The tests fail when two threads share the binary. They passed ${ROUNDS} runs with a copy of it for each thread, and ${ROUNDS} in separate processes`
  return cellFault('wrong-result', message, { phase: 'call', needsSharedBinary: true })
}

/** The contrasts have cleared every other addon that the tests load. */
export function withOnly(isOwn: (binary: string) => boolean, result: TrialResult): TrialResult {
  const narrowed = (thread: WorkerResult): WorkerResult => ({ ...thread, binaries: thread.binaries.filter(isOwn) })
  return { ...result, main: result.main && narrowed(result.main), workers: result.workers.map(narrowed) }
}
