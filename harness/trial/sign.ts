// Gives a trial's frames their origins, and its faults their signatures.
import { createHash } from 'node:crypto'
import { existsSync, readFileSync, statSync } from 'node:fs'
import { ownerOf } from '../installed/owner.js'
import type { ModeName } from '../model/modes.js'
import type { Stack } from '../model/stack.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { factsOf, isFault, loadedIn } from '../verdict/facts.js'
import { classed } from '../verdict/frames.js'
import { mayFollowMisuse, signatureOf } from '../verdict/signature.js'

type Signable = Omit<TrialResult, 'counts' | 'metrics'>

const builds = new Map<string, string>()

export function signTrial<T extends Signable>(cell: { mode: ModeName; workload: { name: string } }, result: T): T {
  if (result.faults.length === 0 && result.stacks.length === 0) return result
  const loaded = loadedIn(result)
  const withOrigins = <Part extends { stacks: Stack[] }>(part: Part): Part => ({
    ...part,
    stacks: part.stacks.map((stack) => classed(stack, loaded)),
  })
  const sweep = result.sweep && { ...result.sweep, faults: result.sweep.faults.map(withOrigins) }
  const trial = { ...withOrigins(result), ...(sweep && { sweep }) }
  const names = { packageOf: (file: string) => ownerOf(file).package, buildOf, subject: cell.workload.name }
  const sign = (fault: Fault): Fault => {
    if (!isFault(fault)) return fault
    const facts = factsOf(fault, trial, cell.mode)
    // What follows a broken rule in the same process is that rule's effect. A sanitizer ends its process with an error.
    const isBehind = ({ misuse, report, pid }: Fault): boolean =>
      pid === fault.pid && (misuse ? mayFollowMisuse(facts) : report !== undefined && fault.outcome === 'exited')
    const behind = trial.faults.find(isBehind)
    const source = behind ? factsOf(behind, trial, cell.mode) : facts
    return { ...fault, signature: signatureOf(source, names) }
  }
  const stops = sweep?.faults.map((stop) => ({ ...stop, faults: stop.faults.map(sign) }))
  return { ...trial, faults: trial.faults.map(sign), ...(sweep && { sweep: { ...sweep, faults: stops } }) }
}

function buildOf(binary: string): string {
  if (!existsSync(binary)) return 'gone'
  const key = `${binary} ${statSync(binary).mtimeMs}`
  if (!builds.has(key)) builds.set(key, createHash('sha256').update(readFileSync(binary)).digest('hex').slice(0, 8))
  return builds.get(key) as string
}
