// The pipes and sockets of a command's processes: which lead only to one another, and what the rest are.
import { linkOf, numbersIn, readProc } from './proc.js'

/** A child gets its standard streams and Node's IPC channel as the descriptors up to this one. */
const LAST_INHERITED = 3
const TCP_LISTEN = '0A'

/** Inodes of the pipes and sockets that nothing outside these processes writes to. */
export function channelsAmong(pids: number[]): Set<number> {
  const ours = new Set(numbersIn('self/fd').map((descriptor) => linkOf(`self/fd/${descriptor}`)))
  const open = pids
    .flatMap((pid) => numbersIn(`${pid}/fd`).map((fd) => ({ pid, fd, target: linkOf(`${pid}/fd/${fd}`) })))
    .filter(({ target }) => !ours.has(target))
    .map((end) => ({ ...end, inode: inodeOf(end.target) }))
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

/** What a descriptor leads to, in a user's words. Null for those that say nothing, such as pipes to a child. */
export function describeSource(pid: number, target: string): string | null {
  if (target === 'anon_inode:inotify') return 'a file watcher'
  if (/^\/dev\/(pts|tty)/.test(target)) return 'input from the terminal'
  if (target === linkOf('self/fd/0')) return 'its standard input'
  if (!target.startsWith('socket:')) return null
  const inode = String(inodeOf(target))
  const rows = (...tables: string[]): string[][] =>
    tables.flatMap((table) => readProc(`${pid}/net/${table}`).split('\n')).map((line) => line.trim().split(/ +/))
  const port = (address = ''): number => Number.parseInt(address.split(':')[1] ?? '', 16)
  const tcp = rows('tcp', 'tcp6').find((row) => row[9] === inode)
  if (tcp) return tcp[3] === TCP_LISTEN ? `a server on port ${port(tcp[1])}` : `a connection to port ${port(tcp[2])}`
  const udp = rows('udp', 'udp6').find((row) => row[9] === inode)
  if (udp) return `a UDP socket on port ${port(udp[1])}`
  const path = rows('unix').find((row) => row[6] === inode)?.[7]
  return path ? `the socket ${path}` : null
}
