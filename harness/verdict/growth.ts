// What the measurements of `recycle` show: a leak for each worker, or something less that is worth a notice.

import { type Cell, sanitizersOf } from '../model/cell.js'
import {
  type Amounts,
  amountsInWords,
  FEWEST_MEASURED,
  FEWEST_TO_BLAME,
  grownBy,
  LARGEST_CACHE,
  LEAK_PER_WORKER,
  meanGrowth,
  RESOURCES,
  type Resource,
  steadyGrowth,
  type Usage,
} from '../model/growth.js'
import { type Notice, tooFewWorkers } from '../model/notices.js'
import type { Fault } from '../model/trial.js'
import { cellFault } from './fault.js'
import type { PressureFacts } from './pressure-facts.js'

/** Less than this over one worker's calls is taken for noise. */
const GROWTH_PER_TURN: Record<Resource, number> = { bytes: 2 ** 20, threads: 1, descriptors: 1 }
const NAMES: Record<Resource, string> = { bytes: 'memory', threads: 'threads', descriptors: 'descriptors' }

export interface Growth {
  faults: Fault[]
  notices: Notice[]
  /** Notices with figures, which differ from trial to trial. */
  figures: Notice[]
  metrics: Record<string, number[]>
}

export function judgeGrowth(cell: Pick<Cell, 'iterations' | 'sanitizer'>, facts: PressureFacts): Growth {
  const series = facts.series('after-worker')
  const workers = series.length - 1
  if (workers < FEWEST_MEASURED) return { faults: [], notices: [unjudged(false)], figures: [], metrics: {} }

  // These sanitizers keep freed memory and records of ended threads.
  const hidesMemory = sanitizersOf(cell).some((name) => name !== 'napi')
  const measured = RESOURCES.filter((one) => meanGrowth(series, one) !== null && !(one === 'bytes' && hidesMemory))
  const amounts = (of: (resource: Resource) => number): Amounts => measured.map((one) => [one, of(one)])
  const perWorker = amounts((resource) => growthPerWorker(facts, resource))
  const growing = perWorker.filter(([resource, amount]) => amount >= LEAK_PER_WORKER[resource])
  const knowsCalls = facts.series('after-measured-worker').length > 0 && facts.series('after-collection').length > 1
  const isBeyondCache = ([resource]: Amounts[number]): boolean =>
    resource !== 'bytes' || grownBy(series) >= LARGEST_CACHE
  const leaks = workers >= FEWEST_TO_BLAME && knowsCalls ? growing.filter(isBeyondCache) : []
  const perCall = amounts((one) => growthPerTurn(facts, one) / cell.iterations).filter(([, amount]) => amount > 0)
  // What the last call was still closing must not count.
  const collected = amounts((one) => freedByCollection(facts, one) / cell.iterations).filter(([, each]) => each > 0.5)
  // The guarded heap counts lost memory instead.
  const covered = sanitizersOf(cell).includes('heap') ? [...measured, 'bytes'] : measured
  const unmeasured = RESOURCES.filter((resource) => !covered.includes(resource)).map((one) => NAMES[one])

  const against = `over ${workers} workers, beyond what an empty worker leaves`
  return {
    faults: leaks.length === 0 ? [] : [leakFault(`Each worker leaves ${amountsInWords(leaks)} behind (${against})`)],
    notices: [
      unmeasured.length > 0 &&
        `Growth in ${unmeasured.join(' and ')} was not measured: ${hidesMemory && `${unmeasured}` === NAMES.bytes ? 'the sanitizer keeps memory of its own' : 'this system does not show it'}.`,
      leaks.length === 0 && growing.length > 0
        ? unjudged(true)
        : !knowsCalls && tooFewWorkers('measure growth for each call'),
    ].filter((notice) => notice !== false),
    figures: [
      leaks.length === 0 &&
        measured.length > 0 &&
        ({ code: 'growth-per-worker', data: { amounts: perWorker } } as const),
      perCall.length > 0 &&
        `Each call adds ${amountsInWords(perCall)}, which no collection frees. It may be a leak, or a cache.`,
      collected.length > 0 && `Each call leaves ${amountsInWords(collected)} that only a garbage collection frees.`,
    ].filter((notice) => notice !== false),
    metrics: Object.fromEntries(perWorker.map(([resource, amount]) => [`growthPerWorker.${resource}`, [amount]])),
  }
}

/** What a worker leaves, less what an empty worker does, and less what it leaves for the number of its calls. */
function growthPerWorker(facts: PressureFacts, resource: Resource): number {
  const gross = steadyGrowth(facts.series('after-worker'), resource) ?? 0
  const empty = facts.series('after-empty-worker')
  // The measured worker made several workers' calls. What it left beyond an ordinary worker is owed to the further ones.
  const left = meanGrowth([...empty.slice(-1), ...facts.series('after-measured-worker')], resource) ?? 0
  const collections = facts.series('after-collection')
  const leftByCalls = (left - gross) / Math.max(1, collections.length - 1)
  const byCalls = Math.min(leftByCalls, meanGrowth(collections, resource) ?? 0)
  return Math.max(0, gross - Math.max(0, smallestStep(empty, resource)) - Math.max(0, byCalls))
}

/** The growth over one worker's calls that every such turn showed, or 0. */
function growthPerTurn(facts: PressureFacts, resource: Resource): number {
  const series = facts.series('after-collection')
  const step = series.length > 2 ? smallestStep(series, resource) : 0
  return step >= GROWTH_PER_TURN[resource] ? step : 0
}

/** The threads or descriptors that every collection freed, or 0. For memory, that is just what a collector is for. */
function freedByCollection(facts: PressureFacts, resource: Resource): number {
  const before = facts.series('after-calls')
  const freed = facts
    .series('after-collection')
    .map((after, turn) => (before[turn]?.[resource] ?? 0) - (after[resource] ?? 0))
  return resource === 'bytes' || freed.length < 2 ? 0 : Math.max(0, Math.min(...freed))
}

function smallestStep(series: Usage[], resource: Resource): number {
  const steps = series.slice(1).map((_, index) => meanGrowth(series.slice(index, index + 2), resource) ?? 0)
  return steps.length === 0 ? 0 : Math.min(...steps)
}

const leakFault = (message: string): Fault => cellFault('leaked', message, { phase: 'teardown' })

const unjudged = (isGrowing: boolean): Notice => ({ code: 'growth-not-judged', data: { isGrowing } })
