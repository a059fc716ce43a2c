import { existsSync } from 'node:fs'
import { expect } from 'vitest'
import { fixture, isomatrixJson } from '../../support/cli.js'
import { fixtureText } from './support.js'

export const CASES = JSON.parse(fixtureText('real-addons/cases.json'))

export const isControl = ({ failuresInTenRuns }) => Object.keys(failuresInTenRuns).length === 0

/** The modes in which a check must catch the case: those where it is frequent, or else the one where it is most so. */
export function modesToCatch({ failuresInTenRuns }) {
  const needed = Math.min(7, Math.max(...Object.values(failuresInTenRuns)))
  return Object.keys(failuresInTenRuns).filter((mode) => failuresInTenRuns[mode] >= needed)
}

/** A case's workload is one of its own, or else one that isomatrix ships. */
export function workloadOf({ workload }) {
  const own = fixture(`real-addons/workloads/${workload}`)
  return existsSync(own) ? own : fixture(`../harness/packages/shipped/workloads/${workload}`)
}

/** Packages stay in the user's own cache, so that only the first run downloads them. */
export function checkCase(entry, flags = [], options = {}) {
  return isomatrixJson(
    [
      'check',
      entry.package + (entry.subpath ?? ''),
      ...(entry.workload ? [workloadOf(entry)] : ['--workload', 'load']),
      ...(entry.alsoInstall ? ['--with', entry.alsoInstall] : []),
      ...(entry.needsInstallScripts ? ['--allow-scripts'] : []),
      ...(entry.flags ?? []),
      ...flags,
    ],
    options,
  )
}

export function expectCaught(entry, { exitCode, result }, modes = modesToCatch(entry)) {
  expect(exitCode).toBe(1)
  expect(result.check.binaries.length === 0).toBe(entry.hasNoBinary ?? false)
  expect(result.cells.filter(({ mode, ok }) => entry.cleanModes?.includes(mode) && !ok)).toEqual([])
  for (const mode of modes) {
    const causes = result.cells.filter((cell) => cell.mode === mode && !cell.ok).map((cell) => cell.cause.code)
    expect(causes, mode).not.toEqual([])
    const cause = entry.causeByMode?.[mode] ?? entry.cause
    if (cause !== 'unknown') expect(causes, mode).toContain(cause)
  }
  const confirmed = result.check.findings.filter(({ reproduction }) => reproduction?.failures > 0)
  expect(confirmed).not.toEqual([])
}

/** This is a whole default check. Each mode in `exceptModes` must fail it, and no other may. */
export async function expectClean(entry) {
  const { exceptModes = [] } = entry
  const { exitCode, result } = await checkCase(entry)
  const failing = result.cells.filter(({ ok }) => !ok)
  const told = failing.map(({ id, outcome, message }) => `${id} ${outcome}: ${message}`).join('\n')
  expect(new Set(failing.map(({ mode }) => mode)), told).toEqual(new Set(exceptModes))
  expect(result.check.binaries).not.toEqual([])
  expect(exitCode).toBe(exceptModes.length > 0 ? 1 : 0)
}
