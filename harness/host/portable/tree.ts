import { setTimeout as sleep } from 'node:timers/promises'
import { orElse } from '../or-else.js'
import { SYSTEM } from '../system.js'
import type { KnownProcess } from './protocol.js'

export const knownProcess = (pid: number): KnownProcess => ({ pid, birth: SYSTEM.birthOf(pid) })

/** Processes that have no group of their own, and so are known by descent. */
export class ProcessTree {
  /** Descendants join these when they are signalled, so that they stay known after their parent has died. */
  readonly members: KnownProcess[]

  constructor(roots: KnownProcess[]) {
    this.members = [...roots]
  }

  /** A process whose birth is not known is left out, since its pid may be another's by now. */
  living(): number[] {
    return this.members
      .filter(({ pid, birth }) => birth !== null && SYSTEM.birthOf(pid) === birth)
      .map(({ pid }) => pid)
  }

  signal(signal: NodeJS.Signals): void {
    const roots = this.living()
    const descendants = roots.length === 0 ? [] : descendantsOf(roots)
    this.members.push(...descendants.map(knownProcess))
    for (const pid of [...roots, ...descendants]) send(pid, signal)
  }

  async ended(): Promise<void> {
    while (this.living().length > 0) await sleep(20)
  }
}

export function descendantsOf(pids: number[]): number[] {
  const living = SYSTEM.parents()
  const found = new Set(pids)
  for (const ancestor of found) for (const [pid, parent] of living) if (parent === ancestor) found.add(pid)
  return [...found].filter((pid) => !pids.includes(pid))
}

/** False if there is no such process or group. */
export function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  return orElse<boolean>(false, () => process.kill(pid, signal))
}
