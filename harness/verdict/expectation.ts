import { listOf } from '../model/collections.js'
import { asSignal } from '../model/ending.js'
import type { Expectation } from '../model/outcome.js'
import type { Fault } from '../model/trial.js'

/** How a trial's faults differ from the expectation, or null if the trial is as expected. */
export function findMismatch(expected: Expectation, faults: Fault[], stderr: string, workers: number): string | null {
  const rules = [expected, ...(expected.or ?? [])]
  for (const fault of faults) {
    if (fault.outcome === 'harness-error') return 'The harness failed.'
    const objections = rules.map((rule) => objection(rule, fault, stderr))
    if (!objections.includes(null)) return `Expected ${objections[0]}: ${fault.message}`
  }
  const isAlwaysClean = listOf(expected.outcome).every((outcome) => outcome === 'passed')
  if (isAlwaysClean && !matchesStderr(expected, stderr)) {
    return `Expected stderr to match /${expected.stderr}/, but it did not.`
  }
  const absences = rules.map((rule) =>
    absence(
      rule,
      faults.filter((fault) => objection(rule, fault, stderr) === null),
      workers,
    ),
  )
  // One expected fault that ends the main process gives the others no chance to occur.
  const cutShort = faults.some((fault) => fault.inMain && fault.signal !== null) && absences.includes(null)
  return cutShort ? null : (absences.find((missing) => missing !== null) ?? null)
}

/** Whether an expectation has room for this fault. */
export function isAllowed(expected: Expectation, fault: Fault, stderr: string): boolean {
  return [expected, ...(expected.or ?? [])].some((rule) => objection(rule, fault, stderr) === null)
}

const matchesStderr = (rule: Expectation, stderr: string): boolean =>
  rule.stderr === undefined || new RegExp(rule.stderr, rule.stderrFlags).test(stderr)

/** Why a fault is not the one that a rule expects. */
function objection(rule: Expectation, fault: Fault, stderr: string): string | null {
  const outcomes = listOf(rule.outcome)
  if (!outcomes.includes(fault.outcome)) return `${outcomes.join(' or ')}, but got ${fault.outcome}`
  if (
    rule.signal !== undefined &&
    !listOf(rule.signal).some((name) => [fault.signal, asSignal(fault.signal)].includes(name))
  ) {
    return `${listOf(rule.signal).join(' or ')}, but got ${fault.signal ?? 'no signal'}`
  }
  if (rule.exitCode !== undefined && rule.exitCode !== fault.exitCode)
    return `exit code ${rule.exitCode}, but got ${fault.exitCode ?? 'none'}`
  if (rule.phase !== undefined && rule.phase !== fault.phase)
    return `the phase ${rule.phase}, but got ${fault.phase ?? 'none'}`
  if (rule.in === 'main' && !fault.inMain) return 'the fault in the main process, but it was elsewhere'
  if (rule.in === 'worker' || rule.in === 'all-workers') {
    if (!fault.workers.some((worker) => rule.workers?.includes(worker) ?? true)) {
      return `the fault in ${rule.workers ? `workers ${rule.workers.join(', ')}` : 'a worker'}, but it was elsewhere`
    }
  }
  if (!matchesStderr(rule, stderr)) return `stderr to match /${rule.stderr}/, but it did not`
  return null
}

/** What a rule demands that did not occur. */
function absence(rule: Expectation, matching: Fault[], workers: number): string | null {
  const outcomes = listOf(rule.outcome)
  if (matching.length === 0) {
    return rule.sometimes || outcomes.includes('passed')
      ? null
      : `Expected ${outcomes.join(' or ')}, but that did not happen.`
  }
  if (rule.in !== 'all-workers') return null
  const struck = new Set(matching.flatMap((fault) => fault.workers))
  const spared = (rule.workers ?? Array.from({ length: workers }, (_, worker) => worker)).filter(
    (worker) => !struck.has(worker),
  )
  return spared.length === 0
    ? null
    : `Expected ${outcomes.join(' or ')} in all workers, but it did not happen in worker ${spared.join(', ')}.`
}
