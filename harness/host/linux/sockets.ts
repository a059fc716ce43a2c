// What the descriptor of an event loop's handle leads to.
import type { Endpoint } from '../inspector.js'
import { inodeOf } from './channels.js'
import { linkOf, readProc, targetsOf } from './proc.js'

const TCP_LISTEN = '0A'
const UNIX_LISTEN = '00010000'

/** Gives null for a pipe with no name, such as one to a child process. */
export function endpointFinder(pid: number): (descriptor: number) => Endpoint | null {
  const tables = new Map<string, string[][]>()
  const rows = (table: string): string[][] => {
    const read = () => readProc(`${pid}/net/${table}`).split('\n')
    if (!tables.has(table))
      tables.set(
        table,
        read().map((line) => line.trim().split(/ +/)),
      )
    return tables.get(table) as string[][]
  }
  const port = (address = ''): string => String(Number.parseInt(address.split(':')[1] ?? '', 16))
  return (descriptor) => {
    const target = linkOf(`${pid}/fd/${descriptor}`)
    if (target !== '' && target === linkOf('self/fd/0')) return { role: 'input' }
    if (!target.startsWith('socket:')) return null
    const inode = String(inodeOf(target))
    const rowIn = (table: string) => [...rows(table), ...rows(`${table}6`)].find((row) => row[9] === inode)
    const tcp = rowIn('tcp')
    if (tcp?.[3] === TCP_LISTEN) return { role: 'server', local: port(tcp[1]) }
    if (tcp) return { role: 'connection', local: port(tcp[1]), remote: port(tcp[2]) }
    const udp = rowIn('udp')
    if (udp) return { role: 'udp', local: port(udp[1]) }
    const unix = rows('unix').find((row) => row[6] === inode)
    return unix?.[7] ? { role: unix[3] === UNIX_LISTEN ? 'server' : 'connection', local: unix[7] } : null
  }
}

/** Whether a process has asked the kernel to watch a file, through Node or through an addon. */
export function watchesFiles(pid: number): boolean {
  return [...targetsOf(pid)].some(
    ([descriptor, target]) =>
      target === 'anon_inode:inotify' && readProc(`${pid}/fdinfo/${descriptor}`).includes('inotify wd:'),
  )
}
