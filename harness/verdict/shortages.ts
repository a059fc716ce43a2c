// Whose fault it is when threads, memory or descriptors run out. A limit of the machine excuses a crash only on
// evidence that the crash is the refusal itself: being near a limit is never enough.

import type { ErrorFacts } from '../cell/protocol.js'
import type { Crash, ThreadStack } from '../host/host.js'
import { isRefusedStart } from '../host/runtime/node.js'
import { signsIn } from '../host/runtime/node-symbols.js'
import { MODES } from '../model/modes.js'
import type { Fault } from '../model/trial.js'
import { cellFault, mebibytes, type Shape } from './fault.js'
import type { Observations } from './observations.js'

/** How a program ends itself: libc aborts, and V8 traps. */
const DELIBERATE_SIGNALS = ['SIGABRT', 'SIGTRAP', 'SIGILL']
const PROCESS_ADVICE = "Raise `ulimit -u` or the container's limit on processes, or use fewer --workers or --jobs."
/** `margin` is the most that Node asks for at once as it runs. malloc reserves addresses 128 MiB at a time. */
const MEMORY_LIMITS = [
  { key: 'data', name: 'data size', flag: '-d', margin: 64 * 2 ** 20 },
  { key: 'addressSpace', name: 'address space', flag: '-v', margin: 192 * 2 ** 20 },
] as const

interface NearLimit {
  usage: string
  /** The option of `ulimit` that sets it. */
  flag: string
}

/** Says which limit of the machine made a process end itself, or null if nothing shows that one did. */
export function limitBehind(signal: string, crash: Crash | undefined): string | null {
  if (!crash || !DELIBERATE_SIGNALS.includes(signal)) return null
  const signs = signsIn(crash.frames)
  if (signs.startingThread && crash.resources?.threadsRefused)
    return `The machine refused a new thread, and the process ended with ${signal}. ${PROCESS_ADVICE}`
  const needsMemory = signs.startingThread || signs.allocationFailed
  const memory = needsMemory ? memoryLimitOf(crash, signs.startingEngine) : null
  if (memory) return refusedMemory(`ended with ${signal}`, memory)
  // Another process may have made room before the warden looked, but this abort has no other cause.
  return signs.startingPool ? `Node could not start its thread pool, and ended with ${signal}. ${PROCESS_ADVICE}` : null
}

/** The same for a hang. Node's handler for failed allocations takes a lock, which its own thread may hold already. */
export function limitBehindHang(stacks: ThreadStack[]): string | null {
  const dying = stacks.find(({ frames }) => signsIn(frames).reportingNoMemory)
  const memory = dying && memoryLimitOf(dying, false)
  return memory ? refusedMemory('hung while reporting it', memory) : null
}

function refusedMemory(ending: string, { usage, flag }: NearLimit): string {
  return `The machine refused memory, and the process ${ending}: it ${usage}. Raise \`ulimit ${flag}\` or the job's memory, or use fewer --workers. If the limit is ample, look for a leak.`
}

/** For a crash that stays the code's: a sentence to add if memory was short, since an unchecked malloc ends so. */
export function nearLimitHint(crash: Crash | undefined): string {
  const memory = crash && memoryLimitOf(crash, false)
  return memory ? `. The process ${memory.usage} (\`ulimit ${memory.flag}\`), so an allocation may have failed` : ''
}

/** The limit that the process was closest to, if it was close. */
function memoryLimitOf({ resources }: ThreadStack, atAnyDistance: boolean): NearLimit | null {
  const limits = MEMORY_LIMITS.flatMap(({ key, name, flag, margin }) => {
    const { used = 0, limit = null } = resources?.[key] ?? {}
    if (limit === null || (limit - used > margin && !atAnyDistance)) return []
    return { room: limit - used, flag, usage: `had used ${mebibytes(used)} of its ${mebibytes(limit)} of ${name}` }
  })
  return limits.sort((a, b) => a.room - b.room)[0] ?? null
}

/** With the disk of its working area full, nothing that went wrong in a trial can be blamed on its subject. */
export function fullDiskFault(folder: string): Fault {
  return cellFault('harness-error', `The disk that holds ${folder} is full. Free some space, or set TMPDIR.`)
}

/** Whether Node threw because the machine refused the workload a process or a thread. */
export function refusedProcess(error: ErrorFacts): Fault | null {
  if (!isRefusedStart(error)) return null
  const summary = error.message.split('\n')[0]
  return cellFault('harness-error', `The machine refused a new process or thread (${summary}). ${PROCESS_ADVICE}`)
}

/**
 * Where workers take turns, each needs no more descriptors than the first did. If they run out after calls have
 * returned, it is because the workload kept them, even though the harness was the one to be refused.
 */
export function blameDescriptorLeak(shape: Shape, seen: Observations, fault: Fault): Fault {
  const { takesTurns } = MODES[shape.mode]
  const hasCalled = [...seen.participants.values()].some((one) => one.returned.length > 0)
  if (fault.outcome !== 'harness-error' || !takesTurns || !hasCalled || !lackedDescriptors(seen)) return fault
  const message = "The workload's earlier calls left no file descriptor free (EMFILE). Close what it opens."
  return cellFault('failed', message, { phase: 'call' })
}

/** A worker that could not start has no error with a code, but only what Node said or printed. */
function lackedDescriptors({ everyone, harnessErrors, stderr }: Observations): boolean {
  const said = everyone.flatMap(({ state, ended }) => (state === 'unborn' ? (ended?.error?.message ?? stderr) : []))
  const isThrown = everyone.some(({ errors }) => errors.some(({ error }) => error.code === 'EMFILE'))
  return isThrown || [...said, ...harnessErrors].some((text) => /\bEMFILE\b/.test(text))
}
