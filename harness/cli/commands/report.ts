import { HarnessError, messageOf } from '../../model/errors.js'
import { readRecord } from '../../record/read.js'
import { createReporters } from '../../reporters/index.js'
import type { Invocation } from '../commands.js'
import { withDefaultReporter } from '../reported-run.js'

/** Reports a recorded run again, and exits as that run did. */
export default async function report({ args: [folder = ''], overrides }: Invocation): Promise<number> {
  const { result } = readRecord(folder)
  const listeners = await createReporters(withDefaultReporter(overrides.reporters))
  try {
    for (const listener of listeners) listener({ type: 'run-end', result })
  } catch (error) {
    throw new HarnessError(messageOf(error), { cause: error })
  }
  return result.exitCode
}
