import { partOf } from '../../plan/shard/part.js'
import { runConfigured } from '../../run/run-configured.js'
import { chooseConfig } from '../choose-config.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'

export default async function run(invocation: Invocation): Promise<number> {
  const config = await chooseConfig(invocation)
  const { cells, shard } = partOf(config)
  return reportedRun(config.reporters, (attachments) => runConfigured(cells, config, { ...attachments, shard }))
}
