import type { ExecutorName } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import type { ClusterSettings } from './cluster/dispatcher.js'
import type { Queue } from './cluster/queue.js'
import type { Executor } from './executor.js'

// Each is loaded on first use, so that a local run does not pay for the others.
const EXECUTORS = {
  local: async () => (await import('./local.js')).localExecutor,
  slurm: async (settings) => onCluster((await import('./cluster/slurm.js')).slurm, settings),
  pbs: async (settings) => onCluster((await import('./cluster/pbs.js')).pbs, settings),
} satisfies Record<ExecutorName, (settings: ClusterSettings) => Promise<Executor>>

export function createExecutor(name: ExecutorName, settings: ClusterSettings): Promise<Executor> {
  return EXECUTORS[name](settings)
}

function onCluster(queue: Queue, settings: ClusterSettings): Executor {
  return async (cells, context) => {
    const { folder } = context
    if (folder === null) {
      throw new UsageError('Cluster jobs report through the run folder. Set "out" to a folder that the nodes share.')
    }
    const { Dispatcher } = await import('./cluster/dispatcher.js')
    await new Dispatcher(queue, settings, cells, { ...context, folder }).run()
  }
}
