// Faults that the facts about processes show by themselves. For a command, command.ts goes on from them. For a workload,
// endings.ts and stops.ts start from them, and add from the facts about calls which worker was struck, and when.

import type { Crash } from '../host/host.js'
import { signsIn } from '../host/runtime/node-symbols.js'
import type { Limits } from '../model/cell.js'
import { asSignal } from '../model/ending.js'
import type { Fault, MemoryByKind } from '../model/trial.js'
import { cellFault, mebibytes } from './fault.js'
import type { ProcessFacts } from './process-facts.js'
import { limitBehind, limitBehindHang, nearLimitHint } from './shortages.js'

/** What the caller knows of where a fault struck. */
interface FaultPlace {
  /** Such as `in a call by worker 2`. */
  when: string
  place: Partial<Fault>
  /** Set if the thread that crashed is known to run no JavaScript. */
  nativeThread?: string | undefined
}

export function harnessFaults({ harnessErrors }: ProcessFacts): Fault[] {
  return harnessErrors.map((message) => cellFault('harness-error', message))
}

/** What it means that a crash or a signal, which the supervisor did not send, ended a process. */
export function deathFault(facts: ProcessFacts, pid: number | null, signal: string, struck: FaultPlace): Fault {
  const { when, place, nativeThread } = struck
  const crash = facts.crashOf(pid)
  const limit = limitBehind(signal, crash)
  if (limit) return cellFault('harness-error', limit)
  if (asSignal(signal) === 'SIGABRT' && isHeapExhaustion(facts, crash)) {
    return cellFault('out-of-memory', heapMessage(facts, when), place)
  }
  const overflow = crash?.stackOverflow ? ' (stack overflow)' : ''
  const thread = nativeThread === undefined ? '' : `, on the native thread "${nativeThread}"`
  const exitCode = crash && facts.exits.get(crash.pid)?.signal === null ? facts.exits.get(crash.pid)?.exitCode : null
  const handler = typeof exitCode === 'number' ? `. A signal handler then exited with code ${exitCode}` : ''
  const hint =
    signal === 'SIGKILL'
      ? ". The harness did not send it; the kernel's out-of-memory killer may have"
      : nearLimitHint(crash)
  return cellFault('crashed', `${signal}${overflow} ${when}${thread}${handler}${hint}`, place)
}

/** A subject may end its own children with any signal, so only a child's crash is a fault. */
export function childFault(facts: ProcessFacts, pid: number, subject: string): Fault | null {
  const crash = facts.exits.get(pid)?.crash
  if (!crash) return null
  const name = facts.crashOf(pid)?.name
  return lostProcess(facts, pid, crash, `a process that ${subject} started${name ? ` (${name})` : ''}`)
}

/** The death of a process that is neither the main one nor a worker. `what` names it. */
export function lostProcess(facts: ProcessFacts, pid: number, signal: string, what: string): Fault {
  const limit = limitBehind(signal, facts.crashOf(pid))
  return limit ? cellFault('harness-error', limit) : cellFault('crashed', `${signal} in ${what}`, { pid, signal })
}

export function memoryFault({ maxMemoryBytes }: Limits, facts: ProcessFacts, subject: string): Fault | null {
  const { stop, exits } = facts
  // A process can pass the limit and end between two samples. The kernel remembers its peak.
  const peak =
    stop?.reason === 'memory'
      ? stop.bytes
      : Math.max(facts.peakBytes, ...[...exits.values()].map((exit) => exit.peakBytes))
  if (maxMemoryBytes === null || peak <= maxMemoryBytes) return null
  const message = `${subject} used ${mebibytes(peak)}, over its limit of ${mebibytes(maxMemoryBytes)}. Look for a leak, or raise --max-memory.`
  return cellFault('out-of-memory', message, whatFilled([...facts.memory.values()]))
}

/** The memory of these processes together. One that runs no JavaScript has no heap to tell apart, and is left out. */
export function whatFilled(uses: (MemoryByKind | undefined)[]): Pick<Fault, 'memory'> {
  const known = uses.filter((use) => use !== undefined)
  const sum = (some: MemoryByKind[], part: 'heapBytes' | 'nativeBytes') =>
    some.reduce((total, use) => total + use[part], 0)
  const [nodes, others] = [known.filter((use) => use.heapBytes > 0), known.filter((use) => use.heapBytes === 0)]
  const [heapBytes, nativeBytes] = [sum(nodes, 'heapBytes'), sum(nodes, 'nativeBytes')]
  if (heapBytes + nativeBytes <= sum(others, 'nativeBytes')) return {}
  return { memory: { heapBytes, nativeBytes, addons: [...new Set(nodes.flatMap(({ addons }) => addons))] } }
}

export function leakFault({ stop }: ProcessFacts, subject: string): Fault | null {
  if (stop?.reason !== 'leaked') return null
  const list = [...new Set(stop.commands)].slice(0, 3).join('; ')
  const count = stop.commands.length === 1 ? 'a process' : `${stop.commands.length} processes`
  const message = `${subject} exited and left ${count} behind${list && `: ${list}`}. Wait for child processes, or end them.`
  return cellFault('leaked', message, { phase: 'exit' })
}

/** Set if a hang is the machine's fault, because it refused memory. */
export function refusalBehindHang({ stacks }: ProcessFacts): Fault | null {
  const limit = limitBehindHang(stacks)
  return limit ? cellFault('harness-error', limit) : null
}

function isHeapExhaustion({ adapter, traced, stderr }: ProcessFacts, crash: Crash | undefined): boolean {
  // A process can print anything, so what was printed counts only where no stack could be taken.
  return signsIn(crash?.frames ?? []).heapExhausted || (!traced && adapter.printedHeapExhaustion(stderr))
}

export function heapMessage({ adapter: { heapLimit } }: ProcessFacts, when: string): string {
  return `${heapLimit.name} was reached ${when}. ${heapLimit.advice}`
}
