export const ARRAY_TYPES = {
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
}

export type SharedArray = (typeof ARRAY_TYPES)[keyof typeof ARRAY_TYPES]['prototype']
export type SharedArrays = Record<string, SharedArray>

/** An array to copy into shared memory, or the type and length of one that starts as zeros. */
export type SharedSource = SharedArray | { type: new (length: number) => SharedArray; length: number }

/** The shared arrays made from these sources. */
export type SharedFrom<Sources> = {
  readonly [Name in keyof Sources]: Sources[Name] extends { type: { prototype: infer Made } } ? Made : Sources[Name]
}

/** What the default export of a map module is called with. It returns the slice's summary, or a promise of it. */
export interface MapSlice<Shared = SharedArrays, Args = unknown> {
  readonly shared: Shared
  readonly start: number
  /** Exclusive. */
  readonly end: number
  /** The round's `args`. */
  readonly args: Args
}

export interface MapReduceOptions<Sources, Summary> {
  /** By default `threads`. `processes` needs Linux and the native helper. */
  mode?: 'threads' | 'processes'
  /** By default, one for each core that this process may use. */
  workers?: number
  shared: Sources
  /** Folds the summaries in slice order, starting from the first slice's. Runs on the calling thread. */
  reduce: (total: Summary, summary: Summary) => Summary
  /** The longest that starting, or one round, may take: milliseconds, or text such as `30s`. By default no limit. */
  timeout?: number | string
  /** Kills the workers, and rejects what is under way with the signal's reason. */
  signal?: AbortSignal
}

export interface RoundOptions {
  /** By default 0. */
  start?: number
  /** Exclusive. */
  end: number
  /** How many slices to cut the range into. By default, one for each worker. */
  slices?: number
  /** Cloned for every slice, so keep it small. */
  args?: unknown
  /** In place of the pool's. */
  timeout?: number | string
}

export interface RoundResult<Summary> {
  value: Summary
  durationMs: number
  /** The longest time that one worker spent on its slices. */
  slowestWorkerMs: number
}

export interface MapReducePool<Shared, Summary> {
  /** The memory that the workers see. Write to it between rounds. It stays readable after `close`. */
  readonly shared: Shared
  /** Maps each slice of a range on a worker, and reduces the summaries. Rounds run one after another. */
  round(options: RoundOptions): Promise<RoundResult<Summary>>
  /** Finishes the rounds already asked for, then ends the workers. Rejects if one does not end cleanly. */
  close(): Promise<void>
}
