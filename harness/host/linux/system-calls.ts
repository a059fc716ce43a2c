// The numbers of the system calls in which a thread may wait. Each processor has its own.

export type SystemCall =
  | 'read'
  | 'write'
  | 'poll'
  | 'pause'
  | 'nanosleep'
  | 'wait4'
  | 'flock'
  | 'futex'
  | 'clock_nanosleep'
  | 'epoll_wait'
  | 'epoll_pwait'
  | 'epoll_pwait2'

const BY_PROCESSOR: Partial<Record<NodeJS.Architecture, Record<string, SystemCall>>> = {
  x64: {
    0: 'read',
    1: 'write',
    7: 'poll',
    34: 'pause',
    35: 'nanosleep',
    61: 'wait4',
    73: 'flock',
    128: 'pause',
    130: 'pause',
    202: 'futex',
    230: 'clock_nanosleep',
    232: 'epoll_wait',
    271: 'poll',
    281: 'epoll_pwait',
    441: 'epoll_pwait2',
  },
  arm64: {
    22: 'epoll_pwait',
    32: 'flock',
    63: 'read',
    64: 'write',
    73: 'poll',
    98: 'futex',
    101: 'nanosleep',
    115: 'clock_nanosleep',
    133: 'pause',
    137: 'pause',
    260: 'wait4',
    441: 'epoll_pwait2',
  },
}

/** This processor's calls, by number. Undefined if it has no table, and then no deadlock is found. */
export const SYSTEM_CALL_NAMES: Record<string, SystemCall> | undefined = BY_PROCESSOR[process.arch]
