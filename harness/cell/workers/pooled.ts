// Workers run by tinypool, as Vitest's are. Each has a pool of its own: a shared pool may give two tasks to one worker.
import type { ChildProcess } from 'node:child_process'
import type { Worker } from 'node:worker_threads'
import { reportChannels } from '../channel.js'
import { NODE_FLAGS } from '../identity.js'
import type { CellSpec } from '../protocol.js'
import { descriptorOf, watchProcess, watchThread } from './watch.js'
import type { WorkerHandle } from './worker.js'

// Taken now, in case the workload installs fake timers.
const yieldThen = setImmediate

/** What `pool.threads` really holds. */
interface PoolWorker {
  thread?: Worker
  process?: ChildProcess
  terminate(): Promise<unknown>
  removeListener?(): void
}

export function startPooled(spec: CellSpec, worker: number, kind: 'threads' | 'fork'): WorkerHandle {
  // The build puts it there.
  const { Tinypool } = require(`${__dirname}/pool/index.js`) as typeof import('tinypool')
  const pool = new Tinypool({
    filename: `${__dirname}/pooled.cjs`,
    name: 'load',
    runtime: kind === 'threads' ? 'worker_threads' : 'child_process',
    minThreads: 1,
    maxThreads: 1,
    // With atomics an idle worker blocks its event loop, and the workload's timers and callbacks with it.
    useAtomics: false,
    serialization: 'advanced',
    ...(kind === 'fork' && { env: process.env as Record<string, string>, execArgv: NODE_FLAGS }),
  })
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
  if (child) reportChannels([Object(child.channel).fd, ...child.stdio.map(descriptorOf)])
  const run = (name: string, task: object): Promise<unknown> =>
    Promise.race([pool.run(task, { name }).catch(() => false), ended])

  return {
    worker,
    isThread: thread !== undefined,
    loaded: run('load', { spec, worker }).then(Boolean),
    call: (barrier) => run('call', thread ? { barrier } : {}),
    release(): void {
      // With `terminate` disarmed this only closes the task port. It rejects if the worker has failed, as reported.
      pool.destroy().catch(() => {})
      if (child?.connected) child.disconnect()
    },
    ended: child ? ended.then(() => drainOutput(child)) : ended,
  }
}

/** The pool forwards a child's output through this process, which must not exit before the last of it. */
function drainOutput(child: ChildProcess): Promise<void> {
  // A dead child's output is already in the socket. Waiting for its end would also wait for any grandchild that holds it.
  return new Promise((resolve) => {
    let lastRead = -1
    const check = (): void => {
      const read = Object(child.stdout).bytesRead + Object(child.stderr).bytesRead
      if (read === lastRead || Number.isNaN(read)) resolve()
      else yieldThen(() => yieldThen(check))
      lastRead = read
    }
    check()
  })
}
