// Which faults of a run of tests are the addon's. Tests fail when we stop them or move them, and runners have addons of
// their own, so a run may also end in a way that says nothing either way.
import { basename } from 'node:path'
import { MODES, type ModeName } from '../model/modes.js'
import type { TargetCode } from '../model/probe.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { type Facts, factsOf, isHang, loadedIn, stuckInAddons } from './facts.js'
import { addonIn, classed, has } from './frames.js'
import { heldLoop } from './held-loop.js'
import { isTargets } from './tests-reach.js'

export interface Sifted {
  faults: Fault[]
  /** What else cut the run short, in words. A test that failed is not among them. */
  mishaps: string[]
  /** What an instrument reported of other addons, after which the run went on. */
  asides: string[]
}

export function siftFaults(result: TrialResult, mode: ModeName, target: TargetCode | undefined): Sifted {
  // With no package to clear or to blame, any fault counts. But tests that we have stopped are bound to fail.
  if (target === undefined && !MODES[mode].sweeps) return { faults: result.faults, mishaps: [], asides: [] }
  const trial = { ...result, stacks: result.stacks.map((stack) => classed(stack, loadedIn(result))) }
  const sifted: Sifted = { faults: [], mishaps: [], asides: [] }
  for (const fault of result.faults.filter(({ outcome }) => outcome !== 'exited')) {
    const facts = factsOf(fault, trial, mode)
    if (isAddons(facts, (file) => isTargets(target, file))) sifted.faults.push(fault)
    else {
      const text = `${fault.message}${facts.addon ? ` (in ${basename(facts.addon.binary)})` : ''}`
      sifted[fault.report && fault.outcome !== 'crashed' ? 'asides' : 'mishaps'].push(text)
    }
  }
  return sifted
}

function isAddons(facts: Facts, isOwn: (file: string) => boolean): boolean {
  const { fault, example, loaded, isStopping } = facts
  if (fault.outcome === 'harness-error' || fault.outcome === 'wrong-layer') return true
  if (isHang(fault)) {
    const holder = heldLoop(facts)?.holders[0]
    const stuck = stuckInAddons(example.stacks).flatMap((stack) => addonIn(stack)?.binary ?? [])
    if (stuck.length > 0) return stuck.some(isOwn)
    if (holder && holder.kind !== 'node-handle' && holder.file?.endsWith('.node')) return isOwn(holder.file)
    // A worker that is being stopped waits there for an addon's work.
    return isStopping && example.stacks.some(({ nativeFrames }) => has(nativeFrames, /RunCleanup/))
  }
  const onStacks = example.stacks.flatMap(({ nativeFrames }) =>
    nativeFrames.flatMap(({ origin, library }) => (origin === 'addon' && library ? library : [])),
  )
  return (onStacks.length > 0 ? onStacks : (loaded ?? [])).some(isOwn)
}
