import { MODES } from '../../model/modes.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { type Evidence, frameIn, framesOf, isEnding, isHang } from '../evidence.js'

/** Stopping a worker leaves threads waiting for ever. */
export const teardownDeadlock: CauseDefinition = {
  code: 'teardown-deadlock',
  match: stuckWhileEnding,
  remedy:
    "In a cleanup hook, release the worker's locks and wake the threads that wait for it, before waiting for them.",
  workarounds: ['uninterrupted', 'processes'],
}

async function stuckWhileEnding({ mode, trial, binaries, contrast, alone }: Evidence): Promise<Match | null> {
  if (!isHang(trial) || !(MODES[mode].interrupts || isEnding(trial))) return null
  // The idle threads of an addon's pool always wait inside the addon, which proves nothing. So unless the deadlock is
  // proven, a worker or the main thread must be the one that waits.
  const isProven = trial.outcome === 'deadlocked'
  const isHeld = trial.stacks.some(
    (stack) =>
      /^(?:worker \d+|main)$/.test(stack.thread) &&
      stack.state !== 'running' &&
      (frameIn(stack, binaries) !== undefined ||
        framesOf(stack).some((frame) => frame.function?.includes('RunCleanup'))),
  )
  if (!isProven && !isHeld) return null
  const frame = trial.stacks.map((stack) => frameIn(stack, binaries)).find((found) => found !== undefined)
  const where = frame ? `a thread waits in ${frame}` : 'it never ends'
  if (!MODES[mode].interrupts) return frame ? matched(`The calls finished, and then ${where} for ever.`) : null
  if (alone) return frame ? matched(`After a worker was stopped, ${where}.`, undefined) : null
  const uninterrupted = await contrast('uninterrupted')
  if (uninterrupted === undefined || (uninterrupted.fault && isHang(uninterrupted.fault))) return null
  const clean = uninterrupted.fault === null ? ` Passes ${uninterrupted.trials} trials in which workers finish.` : ''
  return matched(`After a worker was stopped, ${where}.${clean}`, uninterrupted)
}
