// AddressSanitizer's first report in a trial, in parts.
import type { Stack } from '../model/trial.js'
import type { Symptoms } from './evidence.js'

export interface MemoryReport {
  /** Such as `heap-use-after-free`. */
  kind: string
  /** Where the memory was misused. */
  use: Stack | undefined
  /** Where it was freed, if it had been. */
  freed: Stack | undefined
}

/** It reads the faults that the instrument gave, and not stderr, where a workload can print anything. */
export function memoryReport({ faults, stacks }: Symptoms): MemoryReport | null {
  const fault = faults.find(({ message }) => message.startsWith('AddressSanitizer: '))
  const kind = /^\w+: (?:attempting )?([\w-]+)/.exec(fault?.message ?? '')?.[1]
  if (kind === undefined) return null
  const [use, second] = stacks.filter(({ pid, state }) => pid === fault?.pid && state !== 'crashed')
  return { kind, use, freed: second?.state.startsWith('freed by') ? second : undefined }
}
