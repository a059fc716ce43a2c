// The protocol for a worker process that has a socket and no IPC channel. Each step is one byte, and both ends are here.
import type { Socket } from 'node:net'
import { makeCalls } from '../calls.js'
import { reportChannels } from '../channel.js'
import { openHandles } from '../handles.js'
import { type LoadedWorkload, loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import type { WorkerHandle } from './worker.js'

const [LOADED, NOT_LOADED, CALL, CALLED, RELEASE] = ['L', 'N', 'C', 'D', 'R']

export function openSocket(descriptor: number): Socket {
  return new (process.getBuiltinModule('node:net').Socket)({ fd: descriptor })
}

function hear(socket: Socket, ...wanted: string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    socket.on('data', (bytes) => {
      const word = wanted.find((one) => bytes.includes(one))
      if (word) resolve(word)
    })
  })
}

/** The parent's end. */
export function holdBySocket(worker: number, socket: Socket, ended: Promise<unknown>): WorkerHandle {
  // A write fails only if the worker has died, and `ended` says how.
  socket.on('error', () => {})
  const next = (...wanted: string[]): Promise<unknown> => Promise.race([hear(socket, ...wanted), ended])
  return {
    worker,
    isThread: false,
    loaded: next(LOADED, NOT_LOADED).then((word) => word === LOADED),
    call(): Promise<unknown> {
      socket.write(CALL)
      return next(CALLED)
    },
    release: () => void socket.write(RELEASE),
    ended: ended.then(() => socket.destroy()),
  }
}

/** The worker's end. A fork(2) child passes the workload that it inherited. */
export async function serveSocket(
  spec: CellSpec,
  worker: number,
  descriptor: number,
  inherited?: LoadedWorkload,
): Promise<void> {
  reportChannels([descriptor])
  const socket = openSocket(descriptor).on('error', () => {})
  // The socket stays open to the end: its closing is how the parent of a fork(2) child learns of the exit.
  hear(socket, RELEASE).then(() => socket.unref())
  const started = hear(socket, CALL)
  const workload = inherited ? { ...inherited, handlesBefore: openHandles() } : await loadWorkload(spec)
  socket.write(workload ? LOADED : NOT_LOADED)
  if (!workload) return
  await started
  await makeCalls(spec, workload, worker)
  socket.write(CALLED)
}
