// Workers run by tinypool, as Vitest's are. Each has a pool of its own: a shared pool may give two tasks to one worker.
import type { ChildProcess } from 'node:child_process'
import type { Worker } from 'node:worker_threads'
import type { Options } from 'tinypool'
import { reportChannels } from '../channel.js'
import { NODE_FLAGS } from '../identity.js'
import type { CellSpec } from '../protocol.js'
import type { WorkerHandle } from './worker.js'
import { watchProcess, watchThread } from './worker.js'

/** What `pool.threads` really holds. These fields are private, so tinypool's version is pinned and a test checks them. */
interface PoolWorker {
  thread?: Worker
  process?: ChildProcess
  terminate(): Promise<unknown>
  removeListener?(): void
}

export function startPooled(spec: CellSpec, worker: number, kind: 'threads' | 'fork'): WorkerHandle {
  // The build bundles tinypool into this folder.
  const { Tinypool } = require(`${__dirname}/pool/index.js`) as typeof import('tinypool')
  const options: Options = {
    filename: `${__dirname}/pooled.cjs`,
    name: 'load',
    runtime: kind === 'threads' ? 'worker_threads' : 'child_process',
    minThreads: 1,
    maxThreads: 1,
    // With atomics an idle worker blocks its event loop, and the workload's timers and callbacks with it.
    useAtomics: false,
  }
  const pool = kind === 'fork' ? withPlainFork(() => new Tinypool(options)) : new Tinypool(options)
  const inner = pool.threads[0] as unknown as PoolWorker
  const { thread, process: child } = inner
  // Left alone, the pool would hide a death by starting another worker, and a fault at exit by killing this one.
  ;(thread ?? child)?.removeAllListeners('error')
  inner.terminate = async () => {}
  // `destroy` passes this object to `events.once`, which needs the method if the worker then fails.
  inner.removeListener = () => {}
  // The first message says that the thread is ready. Later ones are the workload's, and the pool would choke on them.
  thread?.once('message', () => thread.removeAllListeners('message').on('message', () => {}))
  const ended = thread ? watchThread(worker, thread) : watchProcess(worker, child as ChildProcess)
  if (child) reportChannels([Object(child.channel).fd])
  const run = (name: string, task: object): Promise<unknown> =>
    Promise.race([pool.run(task, { name }).catch(() => false), ended])

  return {
    worker,
    isThread: thread !== undefined,
    loaded: run('load', { spec, worker }).then(Boolean),
    call(barrier): Promise<unknown> {
      if (child?.connected) sendAsInternal(child)
      return run('call', thread ? { barrier } : {})
    },
    release(): void {
      // With `terminate` replaced above, this only closes the task port. It rejects if the worker has failed, as reported.
      pool.destroy().catch(() => {})
      if (child?.connected) child.disconnect()
    },
    ended,
  }
}

/** Makes a pool whose child process is a plain one. tinypool has no option to leave its stdio and environment alone. */
function withPlainFork<T>(makePool: () => T): T {
  const childProcess = process.getBuiltinModule('node:child_process')
  const { fork } = childProcess
  const plainFork = (file: string): ChildProcess =>
    fork(file, { execArgv: NODE_FLAGS, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] })
  Object.assign(childProcess, { fork: plainFork })
  try {
    return makePool()
  } finally {
    Object.assign(childProcess, { fork })
  }
}

/** Node gives a message whose `cmd` starts with `NODE_` to `internalMessage` listeners, where no workload hears it. */
function sendAsInternal(child: ChildProcess): void {
  const send = child.send.bind(child)
  child.send = (message: object): boolean => send({ ...message, cmd: 'NODE_ISOMATRIX' })
}
