// What instruments saw, and what it means for a trial.

import type { Misuse } from '../model/misuse.js'
import type { CodedNotice } from '../model/notices.js'
import { cutTo } from '../model/quantities.js'
import type { Stack } from '../model/stack.js'
import type { Fault } from '../model/trial.js'
import { cellFault } from './fault.js'

/** One error that an instrument caught, such as a data race. */
export interface InstrumentReport {
  pid: number
  /** One line. */
  summary: string
  text: string
  stacks: Stack[]
  misuse?: Misuse
  /** Which sanitizer made it, and its name for the error, such as `heap-use-after-free`. */
  found?: Omit<NonNullable<Fault['report']>, 'number'>
}

/** What one instrument saw in one trial. */
export interface InstrumentEvidence {
  reports: InstrumentReport[]
  /** Such as that the instrument could see little. */
  notices: string[]
  codedNotices?: CodedNotice[]
  /** Set if it was asked for and did not run. A trial without a fault is then skipped, for this reason. */
  untested?: string
}

const MAX_DETAIL = 8192

/** Every report fails the trial, even if its processes ended well. */
export function instrumentFaults(evidence: InstrumentEvidence[]): Fault[] {
  return reportsIn(evidence).map(({ pid, summary, text, misuse, found }, number) =>
    cellFault(found?.kind?.startsWith('leak-per-') ? 'leaked' : 'failed', summary, {
      phase: found?.kind === 'leak-per-worker' ? 'teardown' : 'call',
      ...{ pid, detail: cutTo(MAX_DETAIL, text) || null, report: { number, ...found } },
      ...(misuse && { misuse }),
    }),
  )
}

/** The guarded heap ends a process in which it finds damage. That crash and its report are one fault. */
export function withDamageJoined(faults: Fault[]): Fault[] {
  const damage = faults.filter(({ report, outcome }) => report?.sanitizer === 'heap' && outcome === 'failed')
  const isCrashIn = (fault: Fault, pid: number | null): boolean => fault.outcome === 'crashed' && fault.pid === pid
  return faults.flatMap((fault) => {
    if (damage.includes(fault)) return faults.some((other) => isCrashIn(other, fault.pid)) ? [] : fault
    const { message, report } = damage.find(({ pid }) => isCrashIn(fault, pid)) ?? {}
    return message && report ? { ...fault, message, report } : fault
  })
}

export const instrumentStacks = (evidence: InstrumentEvidence[]): Stack[] =>
  reportsIn(evidence).flatMap(({ stacks }, number) =>
    stacks.map((stack) => ({ ...stack, report: { ...stack.report, number } })),
  )

const reportsIn = (evidence: InstrumentEvidence[]): InstrumentReport[] => evidence.flatMap(({ reports }) => reports)
