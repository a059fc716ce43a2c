import { explainRecord } from '../../diagnose/explain.js'
import { readRecord } from '../../record/read.js'
import { createMask } from '../../record/secrets/mask.js'
import type { Invocation } from '../invocation.js'
import { reportedResult } from '../reported-run.js'

/** Reports a recorded run again, and exits as that run did. */
export default async function report({ args: [folder = ''], overrides }: Invocation): Promise<number> {
  return reportedResult(overrides.reporters, async () => {
    // A record from an earlier release has its secrets unmasked.
    const record = readRecord(folder)
    return createMask(record.header).output(await explainRecord(record))
  })
}
