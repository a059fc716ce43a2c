// Tells from a stack that an addon's code was running because its thread was ending.
import { type CleanupStep, cleanupStepIn } from '../host/runtime/node-symbols.js'
import type { Stack } from '../model/trial.js'
import { type Binary, framesOf, liesIn } from './evidence.js'

/** Only Node's frames are read by name, so this holds for an addon without symbols. */
export function cleanupStepOf(stack: Stack | undefined, binaries: Binary[]): CleanupStep | null {
  const frames = framesOf(stack)
  const innermost = frames.findIndex((frame) => liesIn(frame, binaries))
  return innermost === -1 ? null : cleanupStepIn(frames.slice(innermost))
}
