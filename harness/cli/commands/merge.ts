import { createReporters } from '../../reporters/index.js'
import { mergeRecords } from '../../shard/merge.js'
import type { Invocation } from '../commands.js'
import { withDefaultReporter } from '../reported-run.js'

/** Joins shards into one record, reports it, and exits as the unsharded run would have. */
export default async function merge({ args, overrides }: Invocation): Promise<number> {
  const listeners = await createReporters(withDefaultReporter(overrides.reporters))
  const result = mergeRecords(args, overrides.out)
  for (const listener of listeners) listener({ type: 'run-end', result })
  return result.exitCode
}
