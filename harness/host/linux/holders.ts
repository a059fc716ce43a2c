// Says what keeps an idle process open, in a user's words.

import type { HolderInWords, LoopHandle, ThreadWait } from '../inspector.js'
import { isInAddon } from '../runtime/node-symbols.js'
import { inodeOf } from './channels.js'
import { handlesHolding } from './event-loop.js'
import { linkOf, readProc } from './proc.js'
import { watchedBy } from './waits.js'

const TCP_LISTEN = '0A'
const IN_WORDS: Record<string, string> = {
  timer: 'a timer',
  fs_event: 'a file watcher',
  fs_poll: 'a file watcher',
  tty: 'input from the terminal',
}

/** Children, and the pipes to them, are left out: it is they that have to end first. */
export function holdersOf(thread: ThreadWait): HolderInWords[] {
  const { pid, tid } = thread
  const handles = handlesHolding(thread)
  const epoll = Number(readProc(`${pid}/task/${tid}/syscall`).split(' ')[1])
  const watched = handles.length === 0 ? [] : watchedBy(pid, readProc(`${pid}/fdinfo/${epoll}`))
  const sockets = watched.flatMap((target) => describeDescriptor(pid, target) ?? [])
  // The kernel also watches descriptors whose handles are not referenced, and those hold nothing.
  const holding = sockets.filter(([type]) => handles.some((handle) => handle.type === type)).map(([, text]) => text)
  const all = [...holding.map((text) => ({ text, isTimer: false })), ...handles.flatMap(describeHandle)]
  return [...new Map(all.map((holder) => [holder.text, holder])).values()]
}

function describeHandle({ type, callback, ownerCallbacks }: LoopHandle): HolderInWords[] {
  const addon = [callback, ...ownerCallbacks].find((code) => code && isInAddon(code))?.library
  if (addon) return [{ text: `a handle of ${addon.replace(/^.*\/node_modules\//, '')}`, isTimer: false }]
  const words = IN_WORDS[type]
  return words === undefined ? [] : [{ text: words, isTimer: type === 'timer' }]
}

/** The type of libuv handle that such a descriptor has, and what it leads to. */
function describeDescriptor(pid: number, target: string): [[type: string, text: string]] | null {
  if (/^(pipe|socket):/.test(target) && target === linkOf('self/fd/0')) return [['pipe', 'its standard input']]
  if (!target.startsWith('socket:')) return null
  const inode = String(inodeOf(target))
  const rows = (...tables: string[]): string[][] =>
    tables.flatMap((table) => readProc(`${pid}/net/${table}`).split('\n')).map((line) => line.trim().split(/ +/))
  const port = (address = ''): number => Number.parseInt(address.split(':')[1] ?? '', 16)
  const tcp = rows('tcp', 'tcp6').find((row) => row[9] === inode)
  if (tcp?.[3] === TCP_LISTEN) return [['tcp', `a server on port ${port(tcp[1])}`]]
  if (tcp) return [['tcp', `a connection to port ${port(tcp[2])}`]]
  const udp = rows('udp', 'udp6').find((row) => row[9] === inode)
  if (udp) return [['udp', `a UDP socket on port ${port(udp[1])}`]]
  const path = rows('unix').find((row) => row[6] === inode)?.[7]
  return path ? [['pipe', `the socket ${path}`]] : null
}
