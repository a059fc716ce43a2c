// What each thread of a cell is waiting for, and whether anything but another thread of the cell could end that wait.
// A wait that is not recognised is assumed to end by itself: a missed deadlock still shows as a timeout, whereas a
// wrong one would be a false alarm.
import type { CellFacts, ThreadWait } from '../inspector.js'
import { inodeOf } from './channels.js'
import { awaitedThread } from './lock-owners.js'
import { accessModeOf, field, linkOf, numbersIn, readProc, targetsOf } from './proc.js'
import { SYSTEM_CALLS, type SystemCall } from './system-calls.js'

type Wait = Pick<ThreadWait, 'kind' | 'stuck' | 'description' | 'lock' | 'awaits'>
type Arguments = bigint[]

const FUTEX_PRIVATE = 128n
const FUTEX_FLAGS = FUTEX_PRIVATE | 256n
/** WAIT, LOCK_PI, WAIT_BITSET, WAIT_REQUEUE_PI and LOCK_PI2: each takes its deadline as the fourth argument. */
const FUTEX_WAITS = [0n, 6n, 9n, 11n, 13n]
/** The bits of SIGALRM, SIGVTALRM and SIGIO in a signal mask. The kernel sends these with no thread running. */
const WAKING_SIGNALS = (1n << 13n) | (1n << 25n) | (1n << 28n)
/** SIGHUP, SIGUSR2 and the real-time signals that no C library keeps. A workload catches them only if it awaits them. */
const AWAITED_SIGNALS = 1n | (1n << 11n) | (-1n << 34n)
/** SIGALRM, SIGVTALRM and SIGXCPU. Shells and npm catch all fatal signals to clean up, and await none of them. */
const CLEANUP_SIGNALS = (1n << 13n) | (1n << 25n) | (1n << 23n)

const other = (description: string, stuck = false): Wait => ({ kind: 'other', stuck, description })

const WAIT_IN: Record<SystemCall, (pid: number, parameters: Arguments, cell: CellFacts) => Wait> = {
  read: (pid, [descriptor], cell) => {
    const target = linkOf(`${pid}/fd/${descriptor}`)
    const wait = other(`reading from ${target}`, cell.channels.has(inodeOf(target)))
    return target.startsWith('/dev/') ? { ...wait, kind: 'device' } : wait
  },
  write: (pid, [descriptor]) => other(`writing to ${linkOf(`${pid}/fd/${descriptor}`)}`),
  poll: () => other('waiting for input or output'),
  pause: () => ({ kind: 'signal', stuck: false, description: 'waiting for a signal' }),
  sleep: () => other('sleeping'),
  wait4: () => other('waiting for a child process', true),
  flock: () => other('waiting for a file lock'),
  futex: futexWait,
  epoll_wait: epollWait,
  epoll_pwait2: () => ({ kind: 'events', stuck: false, description: 'idle, waiting for events' }),
}

export function observeThreads(cell: CellFacts): ThreadWait[] {
  return cell.pids.flatMap((pid) => numbersIn(`${pid}/task`).flatMap((tid) => observeThread(pid, tid, cell) ?? []))
}

export function anyRunning(pids: number[]): boolean {
  return pids.some((pid) =>
    numbersIn(`${pid}/task`).some((tid) => /\) [RD] [^)]*$/.test(readProc(`${pid}/task/${tid}/stat`))),
  )
}

function observeThread(pid: number, tid: number, cell: CellFacts): ThreadWait | null {
  const status = readProc(`${pid}/task/${tid}/status`)
  const state = field(status, 'State')[0]
  if (state === 'Z' || state === 'X') return null
  const switches = `${field(status, 'voluntary_ctxt_switches')}/${field(status, 'nonvoluntary_ctxt_switches')}`
  const thread = { pid, tid, switches }
  if (state === 'T' || state === 't')
    return { ...thread, kind: 'stopped', stuck: false, description: 'stopped by a signal' }
  const [call = '', ...parameters] = readProc(`${pid}/task/${tid}/syscall`).trim().split(' ')
  if (state !== 'S' || call === 'running') return { ...thread, kind: 'running', stuck: false, description: 'running' }
  const name = SYSTEM_CALLS.get(call)
  const classify = name && WAIT_IN[name]
  const wait =
    classify?.(pid, parameters.map(BigInt), cell) ?? other(call ? `waiting in system call ${call}` : 'waiting')
  const caught = BigInt(`0x0${field(status, 'SigCgt')}`)
  const onlyCleansUp = cell.isCommand === true && (caught & CLEANUP_SIGNALS) === CLEANUP_SIGNALS
  const waking = WAKING_SIGNALS | (cell.isCommand ? 0n : AWAITED_SIGNALS)
  const hasAlarm = (): boolean => ((caught & waking) !== 0n && !onlyCleansUp) || readProc(`${pid}/timers`) !== ''
  return { ...thread, ...wait, stuck: wait.stuck && !(tid === pid && hasAlarm()) }
}

function futexWait(
  pid: number,
  [address = 0n, operation = 0n, value = 0n, deadline]: Arguments,
  cell: CellFacts,
): Wait {
  const lock = (description: string, stuck: boolean): Wait => ({ kind: 'lock', stuck, description })
  if (deadline !== 0n || !FUTEX_WAITS.includes(BigInt.asUintN(32, operation) & ~FUTEX_FLAGS))
    return lock('waiting on a lock, with a deadline', false)
  // Another process of a command may be healthy, and free a lock that it shares.
  const sharers = cell.isCommand ? { ...cell, pids: [pid] } : cell
  if (!(operation & FUTEX_PRIVATE) && !isPrivateToCell(pid, address, sharers))
    return lock('waiting on a lock that is shared with other processes', false)
  const owner = cell.isCommand && {
    lock: String(address),
    awaits: awaitedThread(pid, address, Number(BigInt.asIntN(32, value))),
  }
  return { ...lock('waiting on a lock', true), ...owner }
}

/** Whether no process outside the cell can reach the memory at an address. */
function isPrivateToCell(pid: number, address: bigint, cell: CellFacts): boolean {
  for (const [, start, end, sharing, identity = '', path = ''] of readProc(`${pid}/maps`).matchAll(
    /^(\w+)-(\w+) ...(.) \w+ (\S+ \d+) *(.*)$/gm,
  )) {
    if (address < BigInt(`0x${start}`) || address >= BigInt(`0x${end}`)) continue
    if (sharing === 'p') return true
    if (!path.startsWith(`${cell.folder}/`) && path !== '/dev/zero (deleted)') return false
    return numbersIn('').every(
      (outsider) => cell.pids.includes(outsider) || !readProc(`${outsider}/maps`).includes(` ${identity} `),
    )
  }
  return false
}

function epollWait(pid: number, [epoll, , , timeout = 0n]: Arguments, cell: CellFacts): Wait {
  const events = (description: string, stuck: boolean): Wait => ({ kind: 'events', stuck, description })
  if (BigInt.asIntN(32, timeout) >= 0n) return events('idle, with a timer pending', false)
  const info = readProc(`${pid}/fdinfo/${epoll}`)
  const source = watchedBy(pid, info).find((target) => !isInert(pid, target, cell))
  if (source !== undefined) return events(`idle, waiting on ${source}`, false)
  return events('idle, with nothing to wait for', info !== '')
}

function watchedBy(pid: number, epollInfo: string): string[] {
  return [...epollInfo.matchAll(/^tfd:\s+(\d+)/gm)].map(([, descriptor]) => linkOf(`${pid}/fd/${descriptor}`))
}

/** libuv wakes itself through an eventfd, and through a pipe of which it holds both ends. */
function isInert(pid: number, target: string, cell: CellFacts): boolean {
  if (target === 'anon_inode:[eventfd]' || cell.channels.has(inodeOf(target))) return true
  const isWriteEnd = ([fd, other]: [number, string]): boolean => other === target && accessModeOf(pid, fd) === 1
  return target.startsWith('pipe:') && [...targetsOf(pid)].some(isWriteEnd)
}
