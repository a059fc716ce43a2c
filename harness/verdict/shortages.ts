// Whose fault it is when threads, memory or descriptors run out. A limit of the machine excuses a crash only on
// evidence that the crash is the refusal itself: being near a limit is never enough.

import type { ErrorFacts } from '../cell/protocol.js'
import type { Crash, Place, ThreadStack } from '../host/host.js'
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
const FAILED_ALLOCATION =
  /^(node|v8)::.*(OOM|OutOfMemory|SetPermissions)|^operator new|^std::__throw_bad_alloc|^(alloc::alloc::)?handle_alloc_error/
const FATAL_ALLOCATION = /^v8::.*FatalProcessOutOfMemory/
const FAILED_THREAD = /^std::thread::_M_start_thread|^node::WorkerThreadsTaskRunner::WorkerThreadsTaskRunner/
/** A new isolate reserves up to several GiB in one piece, so it can be refused far from the limit. */
const NEW_ISOLATE = /^v8::(internal::)?Isolate::(Init|Allocate|New)/

interface NearLimit {
  usage: string
  /** The option of `ulimit` that sets it. */
  flag: string
}

const nameOf = (frame: Place): string => frame.function?.[0] ?? ''

/** Says which limit of the machine made a process end itself, or null if nothing shows that one did. */
export function limitBehind(signal: string, crash: Crash | undefined): string | null {
  if (!crash || !DELIBERATE_SIGNALS.includes(signal)) return null
  const has = (pattern: RegExp): boolean => crash.frames.some((frame) => pattern.test(nameOf(frame)))
  const needsThread = isPoolStart(crash.frames) || has(FAILED_THREAD)
  if (needsThread && crash.resources?.threadsRefused)
    return `The machine refused a new thread, and the process ended with ${signal}. ${PROCESS_ADVICE}`
  const needsMemory = needsThread || has(FAILED_ALLOCATION) || isBadAllocInNode(crash.frames)
  const memory = needsMemory ? memoryLimitOf(crash, has(NEW_ISOLATE)) : null
  if (memory) return refusedMemory(`ended with ${signal}`, memory)
  // Another process may have made room before the warden looked, but this abort has no other cause.
  return isPoolStart(crash.frames)
    ? `Node could not start its thread pool, and ended with ${signal}. ${PROCESS_ADVICE}`
    : null
}

/** The same for a hang. Node's handler for failed allocations takes a lock, which its own thread may hold already. */
export function limitBehindHang(stacks: ThreadStack[]): string | null {
  const dying = stacks.find(({ frames }) => frames.some((frame) => FATAL_ALLOCATION.test(nameOf(frame))))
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

/** The part of `operator new` that throws has no name in a stripped libstdc++, whose other throwers all have one. */
function isBadAllocInNode(frames: Place[]): boolean {
  const at = frames.findIndex((frame) => nameOf(frame) === '__cxa_throw')
  const [thrower, caller] = [frames[at + 1], frames[at + 2]]
  if (at < 0 || !thrower?.library?.includes('/libstdc++') || thrower.function) return false
  return /\/(node|nodejs|libnode\.so[.\d]*)$/.test(caller?.library ?? '')
}

/** libuv starts its thread pool at first use, under `uv_once`, and calls abort itself if it cannot. */
function isPoolStart(frames: Place[]): boolean {
  const abort = frames.findIndex((frame) => nameOf(frame) === 'abort')
  const once = frames.findIndex((frame) => nameOf(frame) === 'uv_once')
  const caller = frames[abort + 1]
  if (abort < 0 || once <= abort || !caller) return false
  // A distribution's libuv is a library of its own, without the names of its inner functions.
  const isLibuv = (frame: Place | undefined): boolean =>
    frame !== undefined &&
    (/^(init_once|init_threads|uv__work_submit)\b/.test(nameOf(frame)) || /\/libuv\.so/.test(frame.library ?? ''))
  return isLibuv(caller) && isLibuv(frames[once + 1])
}

/** With the disk of its working area full, nothing that went wrong in a trial can be blamed on its subject. */
export function fullDiskFault(folder: string): Fault {
  return cellFault('harness-error', `The disk that holds ${folder} is full. Free some space, or set TMPDIR.`)
}

/** Whether Node threw because the machine refused the workload a process or a thread. */
export function refusedProcess({ code, message }: ErrorFacts): Fault | null {
  const isSpawn = code === 'EAGAIN' && /^Error: spawn(Sync)? /.test(message)
  const isWorker = code === 'ERR_WORKER_INIT_FAILED' && message.includes('EAGAIN')
  if (!isSpawn && !isWorker) return null
  const summary = message.split('\n')[0]
  return cellFault('harness-error', `The machine refused a new process or thread (${summary}). ${PROCESS_ADVICE}`)
}

/**
 * Where workers take turns, each needs no more descriptors than the first did. If they run out after calls have
 * returned, it is because the workload kept them, even though the harness was the one to be refused.
 */
export function blameDescriptorLeak(shape: Shape, seen: Observations, fault: Fault): Fault {
  const { takesTurns } = MODES[shape.mode]
  const hasCalled = [...seen.participants.values()].some((one) => one.returned.length > 0)
  if (fault.outcome !== 'harness-error' || !takesTurns || !hasCalled || !/\bEMFILE\b/.test(fault.message)) return fault
  const message = "The workload's earlier calls left no file descriptor free (EMFILE). Close what it opens."
  return cellFault('failed', message, { phase: 'call' })
}
