// Faults that are reported, but do not fail the run.
import type { Cell } from '../model/cell.js'
import { type KnownFault, NEEDS, type Standing } from '../model/finding.js'
import type { Fault, TrialResult } from '../model/trial.js'
import { effectOn } from './effect-on-use.js'
import { signalNumber } from './exit-code.js'
import { isAllowed } from './expectation.js'
import { type Facts, factsOf, needOf } from './facts.js'
import { isSameFault } from './signature.js'

type Excusable = Pick<Cell, 'id' | 'mode' | 'expected' | 'excuses' | 'known' | 'command'>

/** Makes a trial `ok` if each fault that it was not expected to have is known, or has an excuse. */
export function withExcuses(cell: Excusable, result: TrialResult): TrialResult {
  if (result.ok) return result
  const judged = result.faults
    .map((fault) => ({ fault, ...standingOf(cell, factsOf(fault, result, cell.mode)) }))
    .filter(({ standing }) => standing !== 'expected')
  const failing = judged.find(({ standing }) => standing === 'new')
  if (failing === judged[0]) return result
  if (failing === undefined) {
    // A runner that outlives a known fault may have other failures to report, so its own exit code stands.
    const exitCode = (cell.command?.attached && result.main?.exitCode) || 0
    const isShellsEcho = result.faults.some(({ signal }) => signal !== null && exitCode === 128 + signalNumber(signal))
    if (exitCode > 0 && !isShellsEcho)
      return {
        ...result,
        outcome: 'exited',
        exitCode,
        signal: null,
        message: `The command exited with code ${exitCode}`,
      }
    const excused = judged[0]?.excuse
    return { ...result, ok: true, mismatch: null, ...(excused && { excused }) }
  }
  // A trial that fails presents the fault that it fails for.
  const { outcome, signal, exitCode, phase, worker, message } = failing.fault
  return { ...result, outcome, signal, exitCode, phase, worker, message }
}

export function standingOf(cell: Excusable, facts: Facts): { standing: Standing; excuse: string | null } {
  const { fault, example } = facts
  if (fault.outcome === 'harness-error') return { standing: 'new', excuse: null }
  if (!fault.inBaseline && isAllowed(cell.expected, fault, example.stderr))
    return { standing: 'expected', excuse: null }
  const excuse = excuseFor(cell, fault) ?? null
  if (excuse !== null) return { standing: 'excused', excuse }
  return { standing: cell.known?.some((known) => isKnownAs(known, cell, facts)) ? 'known' : 'new', excuse }
}

/** `cause` is the code of the fault's cause, once that has been found. */
export function isKnownAs(known: KnownFault, { id }: Pick<Cell, 'id'>, facts: Facts, cause?: string): boolean {
  const { fault, isStopping } = facts
  const need = fault.scene && isStopping ? 'call-in-flight' : needOf(facts)
  if (NEEDS.indexOf(need) < NEEDS.indexOf(known.needs)) return false
  if (known.signature !== undefined) return isSameFault(known.signature, fault.signature)
  const { cell = '', outcome, signal = null } = known.was ?? {}
  if (outcome !== fault.outcome || signal !== fault.signal) return false
  const here = id.replace(/^[^/]*\//, '')
  const places = [here, ...(fault.inBaseline ? [here.replace(/^[^/]*/, 'serial')] : [])]
  return places.includes(cell) || (cause !== undefined && cause === known.cause)
}

function excuseFor({ mode, excuses = {} }: Excusable, fault: Fault): string | undefined {
  if (fault.condition === 'stopped-while-loading' && excuses.whileLoading) return excuses.whileLoading
  if (excuses.outsideUses?.every((use) => ['hidden', 'none'].includes(effectOn(use, mode, fault))))
    return `It does not show in ${excuses.outsideUses.join(' or ')}. To fail on it, name other uses in --for.`
  return undefined
}
