// The one source of what to do about a finding.

import { isAbsolute, relative, sep } from 'node:path'
import { findPackage } from '../../installed/find-package.js'
import { isOwnCode } from '../../installed/folders.js'
import type { Owner } from '../../installed/owner.js'
import type { Change, Fix } from '../../model/finding.js'
import { untried } from '../../model/finding.js'
import { type Facts, isEnding } from '../../verdict/facts.js'
import type { Diagnosis } from '../causes/index.js'
import type { CauseDefinition } from '../causes/rule.js'
import type { Contrast } from '../experiments.js'
import { forcedExit, largerPool } from './hang-settings.js'
import { fixesForLoad } from './install.js'
import { configFor, flagForProcesses, type Measure } from './runner-config.js'

const inThreads = ({ setup }: Facts): boolean => setup.workerThreads

/** Each change as advice to a user, and the faults that it could end. */
const WORKAROUNDS: Partial<Record<Change, Pick<Fix, 'kind' | 'text'> & { suits(facts: Facts): boolean }>> = {
  'one-at-a-time': {
    kind: 'code',
    text: 'Let each call finish before starting the next, for example through a queue.',
    suits: ({ setup }) => setup.pressure === 'overlap',
  },
  'main-loads-first': {
    kind: 'code',
    text: 'Load the package on the main thread before any worker starts.',
    suits: inThreads,
  },
  processes: {
    kind: 'setting',
    text: 'Use child processes in place of worker threads (in Vitest, pool: "forks").',
    suits: inThreads,
  },
  'one-worker': { kind: 'code', text: 'Load the package in one thread only.', suits: inThreads },
  uninterrupted: {
    kind: 'code',
    text: 'Let calls finish and workers end by themselves before terminating them or exiting. In a test, await every call.',
    suits: ({ isStopping }) => isStopping,
  },
  'one-realm': {
    kind: 'setting',
    text: 'Run the package outside a vm context (in Vitest, pool: "forks"; in Jest, an environment that shares the outer classes).',
    suits: ({ setup }) => setup.newRealms,
  },
  'one-evaluation': {
    kind: 'code',
    text: 'Evaluate the package once in a process (in Jest, load it outside the sandbox or give each test file a process).',
    suits: ({ setup }) => setup.reevaluates,
  },
}

/** What is tried against a fault with no known cause. Nothing is offered on a guess. */
const GUESSES: Change[] = ['uninterrupted', 'main-loads-first', 'processes']

export interface FaultToFix {
  facts: Facts
  cause: CauseDefinition | undefined
  owner: Owner | null
  /** Set for a misuse of Node-API that no change to workers can end. */
  needsNoWorker?: boolean
  /** With `mayRun` false, it answers only from the trials that have been run. */
  contrast(change: Change, mayRun: boolean): Promise<Contrast | undefined>
}

/** Best first. Workarounds are tried until one is shown to work, and one that failed is left out. */
export async function fixesFor({ facts, cause, owner, contrast, needsNoWorker }: FaultToFix): Promise<Fix[]> {
  if (facts.fault.load) return fixesForLoad(facts.fault.load, facts.fault.scene?.folder ?? process.cwd())
  const setting = runnerSetting(facts, cause, owner, needsNoWorker)
  const workarounds: Fix[] = []
  const changes = cause ? (cause.workarounds ?? []) : GUESSES
  for (const change of needsNoWorker ? [] : changes) {
    const { suits, ...fix } = WORKAROUNDS[change] ?? { kind: 'code', text: '' }
    if (!suits?.(facts) || change === setting?.fix.change) continue
    const result = await contrast(change, !workarounds.some(({ confirmed }) => confirmed))
    if (result?.fault || !(cause || result?.conclusive)) continue
    const tried = result ? { failed: 0, of: result.trials } : null
    workarounds.push({ ...fix, change, tried, ...(result?.conclusive && { confirmed: true }) })
  }
  const plain = (text: string | undefined): Fix[] => (text ? [untried('code', text)] : [])
  const rank = ({ confirmed, tried }: Fix): number => (confirmed ? 0 : tried ? 1 : 2)
  const isOwn = owner !== null && isOwnCode(owner.folder ?? owner.binary)
  const fixes = [
    ...plain(isOwn ? cause?.remedy : undefined),
    ...(cause?.code === 'pool-starved' ? largerPool(facts) : []),
    ...(setting && !setting.leavesOut ? [setting.fix] : []),
    ...workarounds.sort((a, b) => rank(a) - rank(b)),
    ...plain(workarounds.length === 0 ? cause?.lastResort : undefined),
    ...(cause?.code === 'held-open' ? forcedExit(facts) : []),
  ]
  if (!setting?.leavesOut) return fixes
  return [...fixes, ...(fixes.length === 0 && owner && !isOwn ? [newestVersionOf(owner)] : []), setting.fix]
}

function runnerSetting(
  { fault }: Facts,
  cause: CauseDefinition | undefined,
  owner: Owner | null,
  needsNoWorker = false,
): { fix: Fix; leavesOut: boolean } | null {
  const { scene, testFile } = fault
  // What holds a process open may come from any file that it ran.
  if (!scene || !testFile || cause?.code === 'held-open') return null
  const leavesThreads =
    !needsNoWorker && (cause?.workarounds?.includes('processes') || (owner && fault.phase === 'teardown'))
  // What strikes at the end of a process may come from any file that it ran.
  const otherwise = owner && !isEnding(fault) ? 'leave-out' : null
  const measure: Measure | null =
    fault.outcome === 'out-of-memory' ? 'recycle' : scene.test?.inThread && leavesThreads ? 'processes' : otherwise
  const config =
    (measure === 'processes' && flagForProcesses(scene)) || (measure && configFor(measure, scene, testFile))
  if (!config) return null
  const { text, lines } = config
  const fix: Fix = { kind: 'setting', text, lines, tried: null, ...(measure === 'processes' && { change: measure }) }
  return { fix, leavesOut: measure === 'leave-out' }
}

/** Loading a package is enough to show these, so its other versions can be judged without a workload. */
const SHOWN_BY_LOADING = ['unloaded-code', 'not-context-aware']

/** The command that tests the culprit of a command's fault alone. A check's own calls may miss any other fault. */
export function nextCommand({ facts, cause, owner }: FaultToFix): string[] | null {
  const project = facts.fault.scene?.folder
  if (!owner || project === undefined || !SHOWN_BY_LOADING.includes(cause?.code ?? '')) return null
  const { package: name, version, folder, binary } = owner
  const check = ['npx', 'isomatrix', 'check']
  if (folder !== null && !isOwnCode(folder) && version !== null) return [...check, name, '--versions', `>=${version}`]
  if (folder !== null && findPackage(name, project) === folder) return [...check, name]
  const path = relative(project, folder ?? binary)
  return [...check, isAbsolute(path) || path.startsWith('..') ? path : `.${sep}${path}`]
}

/** Puts the cause's own fixes after those that were shown to work, and before the other `general` ones. */
export function withCrashFixes(general: Fix[], diagnosis: Diagnosis | null, owner: Owner | null): Fix[] {
  if (!diagnosis?.isBroad) return general
  const isOwn = owner !== null && isOwnCode(owner.folder ?? owner.binary)
  const remedy: Fix = untried('code', diagnosis.cause.remedy)
  const lacksUpgrade = owner !== null && !isOwn && !general.some(({ kind }) => kind === 'upgrade')
  return [
    ...(isOwn ? [remedy] : []),
    ...general.filter(({ confirmed }) => confirmed),
    ...(diagnosis.fixes ?? []),
    ...(lacksUpgrade ? [newestVersionOf(owner)] : []),
    ...general.filter(({ confirmed }) => !confirmed),
  ]
}

const newestVersionOf = ({ package: name }: Owner): Fix =>
  untried('upgrade', `Try the newest version of ${name}. If it fails too, tell its maintainer.`)
