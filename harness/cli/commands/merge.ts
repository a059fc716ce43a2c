import { explainRecord } from '../../diagnose/explain.js'
import { mergeRecords } from '../../record/merge/merge.js'
import type { Invocation } from '../invocation.js'
import { reportedResult } from '../reported-run.js'

/** Joins shards into one record, reports it, and exits as the unsharded run would have. */
export default async function merge({ args, overrides }: Invocation): Promise<number> {
  return reportedResult(overrides.reporters, () => mergeRecords(args, overrides.out, explainRecord))
}
