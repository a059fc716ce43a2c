// What a process uses, and when a series of such measurements counts as growing. The `recycle` mode asks this to know
// how many workers it needs, and the verdict asks it to judge them.

export const RESOURCES = ['bytes', 'threads', 'descriptors'] as const
export type Resource = (typeof RESOURCES)[number]

/** What cannot be measured is null. */
export type Usage = Record<Resource, number | null>

/** Less than this for each worker is taken for noise. A thread for every other worker is half a thread for each. */
export const LEAK_PER_WORKER: Record<Resource, number> = { bytes: 512 * 1024, threads: 0.5, descriptors: 0.5 }

/** The first workers start pools and fill caches once. */
export const WARM_UP_WORKERS = 3
/** This many workers without growth clear a workload. */
export const FEWEST_MEASURED = 4
/** A bounded pool or cache grows for a while too. So growth must last until the end of this many. */
export const MOST_MEASURED = 28
/** If time runs out sooner, growth over fewer workers than this is too short to judge. */
export const FEWEST_TO_BLAME = 12

/** Memory that has grown by less than this in all may be a cache that is still filling. */
export const LARGEST_CACHE: number = 144 * 2 ** 20

/** The mean growth from one measurement to the next. Null if there is none to tell it from. */
export function meanGrowth(series: Usage[], resource: Resource): number | null {
  const [first, last] = [series[0]?.[resource], series.at(-1)?.[resource]]
  return first == null || last == null || series.length < 2 ? null : (last - first) / (series.length - 1)
}

/** The smaller mean growth of the last two thirds of a series, so that neither one jump nor an early rise counts. */
export function steadyGrowth(series: Usage[], resource: Resource): number | null {
  const third = Math.max(1, Math.floor((series.length - 1) / 3))
  const earlier = meanGrowth(series.slice(-2 * third - 1, -third), resource)
  const later = meanGrowth(series.slice(-third - 1), resource)
  return earlier === null || later === null ? null : Math.min(earlier, later)
}

/** Whether more workers are needed to rule a leak out. It errs towards yes. */
export function mayBeGrowing(series: Usage[]): boolean {
  const recent = series.slice(-FEWEST_MEASURED - 1)
  return RESOURCES.some((resource) => (meanGrowth(recent, resource) ?? 0) >= LEAK_PER_WORKER[resource] / 2)
}

export const grownBy = (series: Usage[]): number => (meanGrowth(series, 'bytes') ?? 0) * (series.length - 1)

/** Whether memory grows as with a leak, but not yet by more than a cache might. It errs towards yes. */
export function mayBeFilling(series: Usage[]): boolean {
  return (steadyGrowth(series, 'bytes') ?? 0) >= 0.8 * LEAK_PER_WORKER.bytes && grownBy(series) < 1.1 * LARGEST_CACHE
}

export type Amounts = [Resource, number][]

export function amountsInWords(amounts: Amounts): string {
  return new Intl.ListFormat('en-GB').format(amounts.map(([resource, amount]) => inWords(resource, amount)))
}

function inWords(resource: Resource, amount: number): string {
  const rounded = (number: number): number => Number(number.toFixed(1))
  if (resource !== 'bytes') return `${rounded(amount)} ${rounded(amount) === 1 ? resource.slice(0, -1) : resource}`
  return `${amount < 1000 * 1024 ? `${Math.round(amount / 1024)} KiB` : `${rounded(amount / 2 ** 20)} MiB`} of memory`
}
