// Which pipes and sockets of a command's processes lead only to one another.
import { readProc, targetsOf } from './proc.js'

/** A child gets its standard streams and Node's IPC channel as the descriptors up to this one. */
const LAST_INHERITED = 3

/** Inodes of the pipes and sockets that nothing outside these processes writes to. */
export function channelsAmong(pids: number[]): Set<number> {
  const ours = new Set(targetsOf('self').values())
  const open = pids
    .flatMap((pid) => [...targetsOf(pid)].map(([fd, target]) => ({ pid, fd, target, inode: inodeOf(target) })))
    .filter(({ target }) => !ours.has(target))

  const pipes = open.filter(({ target }) => target.startsWith('pipe:'))
  const unnamed = new Set([...readProc('net/unix').matchAll(/^(?:\S+ +){6}(\d+)$/gm)].map(([, inode]) => Number(inode)))
  const sockets = open.filter(({ target, inode }) => target.startsWith('socket:') && unnamed.has(inode))
  // /proc does not tell a socket's peer. Node's "pipes" are socket pairs, whose two ends are numbered in a row.
  const pairs = sockets
    .filter(({ fd }) => fd <= LAST_INHERITED)
    .flatMap((child) => {
      const parent = sockets.find(({ pid, inode }) => pid !== child.pid && inode === child.inode - 1)
      return parent ? [parent, child] : []
    })
  return new Set([...pipes, ...pairs].map(({ inode }) => inode))
}

export function inodeOf(target: string): number {
  return Number(/^(?:pipe|socket):\[(\d+)\]$/.exec(target)?.[1])
}
