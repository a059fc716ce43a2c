import { MODES } from '../model/modes.js'
import type { Fault } from '../model/trial.js'
import type { Shape } from './fault.js'
import type { Observations } from './observations.js'

/** Marks a fault that came after a mode had begun to interrupt calls. A fault that states its condition keeps it. */
export function withCondition({ mode }: Shape, seen: Observations, fault: Fault): Fault {
  if (fault.condition !== undefined || fault.outcome === 'harness-error' || !MODES[mode].interrupts) return fault
  const wasStopping = [...seen.participants.values()].some(({ interrupted }) => interrupted)
  // The process outlives these faults, so the stop may have come after them.
  const mayPrecedeStop =
    ['wrong-result', 'wrong-layer'].includes(fault.outcome) ||
    (['failed', 'exited'].includes(fault.outcome) && (fault.phase === 'load' || fault.phase === 'call'))
  return wasStopping && !mayPrecedeStop ? { ...fault, condition: 'call-in-flight' } : fault
}
