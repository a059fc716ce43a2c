import { dirname } from 'node:path'
import type { Config } from '../../model/config.js'
import { partOf } from '../../plan/shards.js'
import { runConfigured } from '../../run/run-configured.js'
import { chooseConfig } from '../choose-config.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'
import { noteReports, replaceStaleReports } from '../stale-reports.js'

export default async function run(invocation: Invocation): Promise<number> {
  const config = await chooseConfig(invocation, async (written, file) => {
    if (invocation.overrides.reporters) return
    noteReports((written as Config | null)?.reporters, dirname(file))
    await replaceStaleReports()
  })
  const { cells, shard } = partOf(config)
  return reportedRun(config.reporters, (attachments) => runConfigured(cells, config, { ...attachments, shard }))
}
