import { listOf } from '../../model/collections.js'
import type { ExpectationConfig, ExpectedOutcome, ResolvedRule } from '../../model/config.js'
import { ENDING_NAMES } from '../../model/ending.js'
import { messageOf, UsageError } from '../../model/errors.js'
import { type Expectation, FAULT_ORDER, PHASES } from '../../model/outcome.js'
import { matchName, matchNames } from './names.js'
import { keyIn, knownModes, type Sources } from './settings.js'

const EXPECTED_OUTCOMES: ExpectedOutcome[] = ['passed', ...FAULT_ORDER.filter((outcome) => outcome !== 'harness-error')]
const PLACES = ['main', 'worker', 'all-workers'] as const

/** The config's `expect` rules. A name that matches nothing is refused: its rule would silently never apply. */
export function resolveRules(sources: Sources, known: { backends: string[]; workloads: string[] }): ResolvedRule[] {
  return (sources.config.expect ?? []).map(({ backend, mode, workload, ...expectation }, index) => {
    const where = keyIn(sources, `expect[${index}]`)
    return {
      backends: backend === undefined ? null : matchNames(backend, known.backends, 'backend', where),
      modes: mode === undefined ? null : matchNames(mode, knownModes(sources), 'mode', where),
      workloads: workload === undefined ? null : matchNames(workload, known.workloads, 'workload', where),
      expected: resolveExpectation(expectation, where),
    }
  })
}

/** An expectation as plain JSON, with its names spelled the standard way. */
export function resolveExpectation(config: ExpectationConfig, where: string): Expectation {
  const { outcome, signal, exitCode, phase, stderr, in: place, sometimes, reason } = config
  const matchAll = <T extends string>(names: string | string[], known: readonly T[], noun: string): T | T[] =>
    Array.isArray(names) ? matchNames(names, known, noun, where) : matchName(names, known, noun, where)
  const expected: Expectation = {
    outcome: matchAll(outcome, EXPECTED_OUTCOMES, 'outcome'),
    ...(signal !== undefined && { signal: matchAll(signal, ENDING_NAMES, 'signal') }),
    ...(exitCode !== undefined && { exitCode }),
    ...(phase !== undefined && { phase: matchName(phase, PHASES, 'phase', where) }),
    ...(stderr !== undefined && patternOf(stderr, where)),
    ...(place !== undefined && { in: matchName(place, PLACES, 'place', where) }),
    ...(sometimes !== undefined && { sometimes }),
    ...(reason !== undefined && { reason }),
  }
  refuseDetailsOfNoFault(expected, where)
  return expected
}

function refuseDetailsOfNoFault(expected: Expectation, where: string): void {
  const detail = (['signal', 'exitCode', 'phase', 'in'] as const).find((key) => key in expected)
  if (detail !== undefined && listOf(expected.outcome).every((outcome) => outcome === 'passed')) {
    throw new UsageError(`"${detail}" describes a fault, but ${where} expects "passed". Remove it, or name the fault.`)
  }
}

function patternOf(pattern: string | RegExp, where: string): Pick<Expectation, 'stderr' | 'stderrFlags'> {
  if (typeof pattern !== 'string') {
    // These two flags make a match depend on where the last one ended.
    const flags = pattern.flags.replace(/[gy]/g, '')
    return { stderr: pattern.source, ...(flags !== '' && { stderrFlags: flags }) }
  }
  try {
    new RegExp(pattern)
  } catch (error) {
    throw new UsageError(`Bad "stderr" in ${where}. ${messageOf(error)}. Put a backslash before special characters.`)
  }
  return { stderr: pattern }
}
