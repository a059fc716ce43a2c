// Supervises a workload, whose processes also report their calls over a channel.
import type { Host } from '../../host/host.js'
import type { RuntimeAdapter } from '../../host/runtime/adapter.js'
import { Observations } from '../../verdict/observations.js'
import { ChannelReader } from './channel-reader.js'
import { type Supervision, supervise } from './supervise.js'

interface WorkloadSupervision extends Supervision {
  adapter: RuntimeAdapter
  /** Begins each line that the harness's own code writes from inside the cell. */
  token: string
}

export async function superviseWorkload(host: Host, supervision: WorkloadSupervision): Promise<Observations> {
  const { adapter, token } = supervision
  const seen = new Observations(adapter)
  const channel = new ChannelReader(supervision.folder, token)
  const update = (): void => {
    for (const message of channel.read()) seen.add(message)
    if (channel.damage) seen.stop = { reason: 'damaged', message: channel.damage }
  }
  try {
    await supervise(host, supervision, seen, { progress: seen, update })
  } finally {
    channel.close()
  }
  const complaint = new RegExp(`^${token} (.*)$`, 'm').exec(seen.stderr)
  if (complaint) seen.harnessErrors.push(`The cell could not write its results: ${complaint[1]}`)
  return seen
}
