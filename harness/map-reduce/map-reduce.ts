import { availableParallelism } from 'node:os'
import { resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import { messageOf, UsageError } from '../model/errors.js'
import { MAX } from '../plan/config/defaults.js'
import { parseDuration } from '../plan/config/units.js'
import { isTypeScript } from '../trial/prepare/source.js'
import { layOut } from './layout.js'
import type { WorkerMemory } from './protocol.js'
import { cut, runRound, wholeNumber } from './round.js'
import { START_WORKERS } from './start-workers.js'
import type { MapReduceOptions, MapReducePool, SharedFrom, SharedSource } from './types.js'
import { WorkerGroup } from './worker-group.js'

/**
 * Starts workers that share memory and serve round after round.
 * @param module A path from the working directory, or a file URL. Its default export maps a slice to a summary.
 */
export async function mapReduce<Sources extends Record<string, SharedSource>, Summary>(
  module: string | URL,
  options: MapReduceOptions<Sources, Summary>,
): Promise<MapReducePool<SharedFrom<Sources>, Summary>> {
  const { mode, workers, timeoutMs } = readSettings(options)
  const { shared: sources, reduce, signal } = options
  const prepared = await prepareModule(module)
  signal?.throwIfAborted()

  const { arrays, memory, members } = START_WORKERS[mode](layOut(sources), workers)
  const group = new WorkerGroup(members)
  const abort = () => group.fail(signal?.reason)
  const stop = () => group.stop().finally(() => signal?.removeEventListener('abort', abort))
  signal?.addEventListener('abort', abort)
  try {
    for (const [name, source] of Object.entries(sources)) {
      if (ArrayBuffer.isView(source)) arrays[name]?.set(source as never)
    }
    await load(group, prepared, memory, timeoutMs)
  } catch (error) {
    group.fail(error)
    await stop()
    throw error
  }

  let idle: Promise<unknown> = Promise.resolve()
  let closing: Promise<void> | undefined
  return {
    shared: arrays as SharedFrom<Sources>,
    async round(range) {
      if (closing) throw new UsageError('mapReduce: this pool is closed. Start another for more rounds.')
      const slices = cut(range, workers)
      const round = { slices, args: range.args, timeoutMs: limitOf(range.timeout, timeoutMs), reduce }
      const result = idle.then(() => runRound(group, round))
      idle = result.catch(() => {})
      return result
    },
    close() {
      closing ??= idle.then(stop)
      return closing
    },
  }
}

function readSettings<Summary>(options: MapReduceOptions<unknown, Summary>) {
  if (typeof options?.reduce !== 'function') {
    throw new UsageError('mapReduce: `reduce` must be a function of two summaries, such as (a, b) => a + b.')
  }
  const { mode = 'threads', workers = Math.min(availableParallelism(), MAX.workers), timeout } = options
  if (!Object.hasOwn(START_WORKERS, mode)) {
    throw new UsageError(`mapReduce: \`mode\` must be 'threads' or 'processes'. Got ${inspect(mode)}.`)
  }
  return {
    mode,
    workers: wholeNumber('workers', workers, 1, MAX.workers),
    timeoutMs: limitOf(timeout, Number.POSITIVE_INFINITY),
  }
}

function limitOf(timeout: number | string | undefined, defaultMs: number): number {
  return timeout === undefined ? defaultMs : parseDuration(timeout, "mapReduce's `timeout`")
}

async function load(
  group: WorkerGroup,
  { file, url }: MapModule,
  memory: WorkerMemory,
  timeoutMs: number,
): Promise<void> {
  const loadOn = async (worker: number) => {
    const reply = await group.ask(worker, { type: 'load', url, memory })
    if (reply.mapReduce === 'threw') {
      throw new UsageError(`mapReduce cannot load ${file}: ${messageOf(reply.error)}`, { cause: reply.error })
    }
  }
  await group.each(loadOn, { ms: timeoutMs, message: `The workers did not load ${file} within ${timeoutMs} ms.` })
}

interface MapModule {
  file: string
  /** What a worker imports. */
  url: string
}

/** TypeScript is compiled once, here, and travels in the URL, so that no temporary file can be left behind. */
async function prepareModule(module: string | URL): Promise<MapModule> {
  const file = pathOf(module)
  if (!isTypeScript(file)) return { file, url: pathToFileURL(file).href }
  const { bundleWorkload } = await import('../trial/prepare/bundle.js')
  const bundle = await bundleWorkload({ file, format: 'esm', resolveFrom: {}, rewritesModules: false })
  if (typeof bundle === 'string') throw new UsageError(`mapReduce cannot load ${file}: ${bundle}`)
  const code = `${bundle.code}\n//# sourceURL=${pathToFileURL(file)}#compiled`
  return { file, url: `data:text/javascript,${encodeURIComponent(code)}` }
}

function pathOf(module: string | URL): string {
  if (String(module).startsWith('file:')) return fileURLToPath(module)
  if (typeof module === 'string') return resolve(module)
  throw new UsageError(`mapReduce needs the path or file URL of a module for its workers. Got ${inspect(module)}.`)
}
