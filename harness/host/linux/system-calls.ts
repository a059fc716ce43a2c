/** The numbers of the system calls in which a thread may wait, by processor. Calls that wait alike share a row. */
const NUMBERS = {
  read: { x64: [0], arm64: [63] },
  write: { x64: [1], arm64: [64] },
  poll: { x64: [7, 271], arm64: [73] },
  pause: { x64: [34, 128, 130], arm64: [133, 137] },
  sleep: { x64: [35, 230], arm64: [101, 115] },
  wait4: { x64: [61], arm64: [260] },
  flock: { x64: [73], arm64: [32] },
  futex: { x64: [202], arm64: [98] },
  epoll_wait: { x64: [232, 281], arm64: [22] },
  epoll_pwait2: { x64: [441], arm64: [441] },
}

export type SystemCall = keyof typeof NUMBERS

/** This processor's calls, by number. Empty if it has none in the table, and then no deadlock is found. */
export const SYSTEM_CALLS = new Map(
  Object.entries<Record<string, number[]>>(NUMBERS).flatMap(([name, byProcessor]) =>
    (byProcessor[process.arch] ?? []).map((number) => [String(number), name as SystemCall]),
  ),
)
