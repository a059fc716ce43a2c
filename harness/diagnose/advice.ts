// What the user of a failing package can do now, and which command to run next.
import { isAbsolute, relative, sep } from 'node:path'
import { findPackage } from '../installed/find-package.js'
import { isOwnCode } from '../installed/folders.js'
import type { Owner } from '../installed/owner.js'
import type { Advice } from '../model/culprit.js'
import type { Cause } from '../model/result.js'
import { CAUSES } from './causes/index.js'
import { isEnding, type Symptoms } from './evidence.js'
import { configFor, type Measure } from './runner-config.js'

/** Loading a package is enough to show these, so its other versions can be judged without a workload. */
const SHOWN_BY_LOADING = ['unloaded-code', 'not-context-aware']

export function adviseOn(trial: Symptoms, cause: Cause | null, owner: Owner | null, project: string): Advice {
  const { scene, testFile } = trial
  const measure = measureFor(trial, cause, owner)
  return {
    now: measure && scene && testFile ? configFor(measure, scene, testFile) : null,
    next: owner && scene ? ['npx', 'isomatrix', 'check', ...checkArguments(owner, cause, project)] : null,
  }
}

function measureFor(trial: Symptoms, cause: Cause | null, owner: Owner | null): Measure | null {
  if (trial.outcome === 'out-of-memory') return 'recycle'
  const leavesWithThreads = CAUSES.find(({ code }) => code === cause?.code)?.workarounds.includes('processes')
  if (trial.scene?.test?.inThread && (leavesWithThreads || (owner && trial.phase === 'teardown'))) return 'processes'
  // What strikes at the end of a process may come from any file that it ran.
  return owner && !isEnding(trial) ? 'leave-out' : null
}

function checkArguments({ package: name, version, folder, binary }: Owner, cause: Cause | null, project: string) {
  if (folder !== null && !isOwnCode(folder) && version !== null && SHOWN_BY_LOADING.includes(cause?.code ?? ''))
    return [name, '--versions', `>=${version}`]
  if (folder !== null && findPackage(name, project) === folder) return [name]
  const path = relative(project, folder ?? binary)
  return [isAbsolute(path) || path.startsWith('..') ? path : `.${sep}${path}`]
}
