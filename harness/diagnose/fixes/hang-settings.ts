// The settings that get a run which does not end to its end.
import type { Fix } from '../../model/finding.js'
import { untried } from '../../model/finding.js'
import type { TestRunner } from '../../model/trial.js'
import type { Facts } from '../../verdict/facts.js'
import { starvedPool } from '../../verdict/starved-pool.js'

/** Vitest has none, since it ends its workers unasked. */
export const FORCED_EXITS: Partial<Record<TestRunner, { name: string; flag: string }>> = {
  mocha: { name: 'Mocha', flag: '--exit' },
  jest: { name: 'Jest', flag: '--forceExit' },
  'node:test': { name: 'node --test', flag: '--test-force-exit' },
}

export function largerPool({ example }: Facts): Fix[] {
  const size = starvedPool(example.stacks)?.enough
  if (!size) return []
  const text = `Set UV_THREADPOOL_SIZE=${size} in the environment. That lasts while fewer than ${size} such calls wait at once.`
  return [untried('setting', text, { env: { UV_THREADPOOL_SIZE: String(size) } })]
}

export function forcedExit({ fault: { scene } }: Facts): Fix[] {
  const exit = scene?.test && FORCED_EXITS[scene.test.runner]
  if (!exit) return []
  const text = `Run ${exit.name} with ${exit.flag}. That only hides it: any other program that does the same will not end either.`
  return [untried('setting', text, { runnerFlag: exit.flag })]
}
