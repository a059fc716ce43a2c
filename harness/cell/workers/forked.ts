// Workers made by fork(2). A child starts as a copy of the main thread, in the middle of these functions: it never
// returns from them, and the parent holds only bare descriptors until the last fork, so that a child inherits no
// handle of the harness's.
import { loadOwnAddon } from '../binaries.js'
import { report, reportChannels } from '../channel.js'
import { become } from '../identity.js'
import type { LoadedWorkload } from '../load.js'
import { kernelProcessId } from '../platform.js'
import type { CellSpec } from '../protocol.js'
import { holdBySocket, openSocket, serveSocket } from './socket.js'
import { reportEnd, type WorkerHandle } from './worker.js'

const { closeSync, readSync, writeSync } = process.getBuiltinModule('node:fs')

interface ProcessHelper {
  fork(): number
  exit(code: number): never
  wait(pid: number): { pid: number; exitCode: number | null; signal: number | null }
  socketPair(): [number, number]
  whenIdle(listener: (isFinal: boolean) => void): void
}

/** A worker whose handle is made once there will be no more forks. */
export type Forked = () => WorkerHandle

export class Forker {
  readonly #spec: CellSpec
  readonly #helper: ProcessHelper
  /** Descriptors that the next child must close. */
  #inherited: number[] = []

  constructor(spec: CellSpec) {
    this.#spec = spec
    this.#helper = loadOwnAddon(spec.processHelper as string)
  }

  async forkWorkers(workers: number[], workload: LoadedWorkload): Promise<Forked[]> {
    const forked: Forked[] = []
    for (const worker of workers) {
      const [ours, theirs] = this.#socketPair()
      const pid = this.#helper.fork()
      if (pid === 0) return this.#serve(worker, theirs, workload)
      this.#close(theirs)
      forked.push(() =>
        this.#hold(worker, ours, () => {
          const { exitCode, signal } = this.#helper.wait(pid)
          reportEnd(worker, exitCode, signal)
        }),
      )
    }
    return forked
  }

  /** Forks a server, which forks its workers when `start` is called, however the parent has changed by then. */
  async forkServer(workers: number[]): Promise<{ start(): Forked[]; wait(): void }> {
    const sockets = workers.map((worker) => ({ worker, ends: this.#socketPair() }))
    const [orders, inbox] = this.#socketPair()
    const server = this.#helper.fork()
    if (server !== 0) {
      for (const descriptor of [inbox, ...sockets.map(({ ends }) => ends[1])]) this.#close(descriptor)
      report({ type: 'process', pid: server })
      return {
        start: () => {
          writeSync(orders, '!')
          return sockets.map(
            ({ worker, ends }) =>
              () =>
                this.#hold(worker, ends[0], () => {}),
          )
        },
        wait: () => {
          this.#close(orders)
          this.#helper.wait(server)
        },
      }
    }

    this.#exitWithoutShutdown()
    this.#close(orders)
    if (readSync(inbox, Buffer.alloc(1)) === 0) this.#helper.exit(0)
    const children = new Map<number, number>()
    for (const { worker, ends } of sockets) {
      const pid = this.#helper.fork()
      if (pid === 0) return this.#serve(worker, ends[1])
      this.#close(ends[1])
      children.set(pid, worker)
    }
    for (let left = children.size; left > 0; left--) {
      const { pid, exitCode, signal } = this.#helper.wait(-1)
      reportEnd(children.get(pid) as number, exitCode, signal)
    }
    return this.#helper.exit(0)
  }

  #socketPair(): [number, number] {
    const ends = this.#helper.socketPair()
    reportChannels(ends)
    this.#inherited.push(...ends)
    return ends
  }

  #close(descriptor: number): void {
    closeSync(descriptor)
    this.#inherited = this.#inherited.filter((other) => other !== descriptor)
  }

  #hold(worker: number, descriptor: number, reap: () => void): WorkerHandle {
    const socket = openSocket(descriptor)
    return holdBySocket(worker, socket, new Promise((resolve) => socket.once('close', resolve)).then(reap))
  }

  /** Runs in the child. */
  async #serve(worker: number, descriptor: number, workload?: LoadedWorkload): Promise<never> {
    for (const other of this.#inherited) if (other !== descriptor) closeSync(other)
    this.#exitWithoutShutdown()
    // What Node does when its loop ends.
    this.#helper.whenIdle((isFinal) =>
      isFinal ? process.exit() : process.emit('beforeExit', Number(process.exitCode ?? 0)),
    )
    become(worker)
    await serveSocket(this.#spec, worker, descriptor, workload)
    return new Promise(() => {})
  }

  /** Runs in the child. However JavaScript ends, `exit` listeners run, and Node's native shutdown does not. */
  #exitWithoutShutdown(): void {
    // Node reads the pid once at start-up, and libraries use it to notice a fork.
    const pid = kernelProcessId()
    Object.defineProperties(process, { pid: { value: pid, enumerable: true, configurable: true } })
    const emit = process.emit as (event: string, ...parameters: unknown[]) => boolean
    process.emit = ((event: string, ...parameters: unknown[]): boolean => {
      const listened = emit.call(process, event, ...parameters)
      return event === 'exit' ? this.#helper.exit(Number(process.exitCode ?? 0)) : listened
    }) as typeof process.emit
    Object.assign(process, { reallyExit: this.#helper.exit })
    process.removeAllListeners('beforeExit')
  }
}
