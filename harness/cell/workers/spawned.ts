import type { Socket } from 'node:net'
import { reportChannels } from '../channel.js'
import { NODE_FLAGS } from '../identity.js'
import type { CellSpec } from '../protocol.js'
import { holdBySocket } from './socket.js'
import type { WorkerHandle } from './worker.js'
import { watchProcess } from './worker.js'

/** A new Node program with no IPC channel. Its socket is descriptor 3. */
export function startSpawned(spec: CellSpec, worker: number): WorkerHandle {
  const child = process
    .getBuiltinModule('node:child_process')
    .spawn(process.execPath, [...NODE_FLAGS, `${__dirname}/spawned.cjs`, JSON.stringify(spec), String(worker)], {
      stdio: ['ignore', 'inherit', 'inherit', 'pipe'],
    })
  const ended = watchProcess(worker, child)
  const socket = child.stdio?.[3] as Socket | undefined
  if (!socket) throw new Error('Could not spawn a worker: there are too few file descriptors')
  // Node has no public way to ask for a stream's descriptor.
  reportChannels([Object(socket)._handle?.fd])
  return holdBySocket(worker, socket, ended)
}
