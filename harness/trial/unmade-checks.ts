// What this machine kept the harness from checking. A cell says so even when it passes. The texts name nothing of the
// cell, so that a report can say each once for the whole run.
import type { UntracedProcess } from '../host/host.js'
import { type Cell, sanitizersOf } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Observations } from '../verdict/observations.js'

const NO_TRACING =
  "No stacks were taken, and a crash of the workload's own child process would go unseen: this machine does not let isomatrix trace processes (ptrace). See `isomatrix doctor`."
const NO_COMMAND_TRACING =
  'No stacks were taken, and a crash of any process that the command started would go unseen: this machine does not let isomatrix trace processes (ptrace). See `isomatrix doctor`.'
const NO_DEADLOCKS =
  'Deadlocks were not looked for, so one would show only as a timeout: that needs Linux on x86-64 or arm64, and a readable /proc/PID/syscall, which Yama and gVisor can hide.'
const NO_MEMORY = '--max-memory was not enforced while it ran: /proc does not show the memory of its processes.'
const NO_SHARED_MEMORY =
  '--max-memory was applied to each process, not to their sum: that needs a readable /proc/PID/smaps_rollup.'
const NO_FIXED_ADDRESSES =
  "Address randomisation stayed on, so the sanitizer may fail to start: turning it off needs isomatrix's native binaries and personality(ADDR_NO_RANDOMIZE), which Docker's default seccomp profile denies."

const WHY_UNTRACED: Record<UntracedProcess['reason'], string> = {
  tracer: 'it can trace other programs',
  'leak-checker': 'LeakSanitizer fails in a traced process',
  setuid: 'a traced program gains no setuid rights',
}

const untracedNotice = ({ name, reason }: UntracedProcess): string =>
  `${JSON.stringify(name)} ran untraced, because ${WHY_UNTRACED[reason]}. A crash in it, or in what it started, could go unseen.`

export function unmadeChecks(
  cell: Pick<Cell, 'mode' | 'limits' | 'sanitizer' | 'command'>,
  seen: Observations,
): string[] {
  if (seen.main.pid === null) return []
  const memory = cell.limits.maxMemoryBytes === null ? null : seen.sight?.memory
  const { isNode, title } = seen.adapter
  return [
    !seen.traced && (cell.command ? NO_COMMAND_TRACING : NO_TRACING),
    ...new Set(seen.untraced.map(untracedNotice)),
    isNode && seen.sight?.waits === false && NO_DEADLOCKS,
    !isNode && `Deadlocks are not looked for on ${title}, so one would show only as a timeout.`,
    !isNode &&
      MODES[cell.mode].checksRules === true &&
      `Node-API's rules are not checked on ${title}, so a broken one would show only if it crashed or changed a value.`,
    memory === 'none' && NO_MEMORY,
    memory === 'resident' && NO_SHARED_MEMORY,
    sanitizersOf(cell).some((name) => name === 'thread' || name === 'address') &&
      !seen.fixedAddresses &&
      NO_FIXED_ADDRESSES,
  ].filter((notice) => notice !== false)
}
