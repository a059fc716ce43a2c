import { ARRAY_TYPES, type SharedArray, type SharedArrays } from './types.js'

/** The descriptor on which a worker process inherits the segment. */
export const SEGMENT_FD = 4

/** One shared array. `offset` is its place in the segment that processes share. */
export interface Region {
  name: string
  type: keyof typeof ARRAY_TYPES
  offset: number
  bytes: number
}

/** The Linux part of native/crates/map-reduce. */
export interface SegmentAddon {
  createSegment(bytes: number): number
  mapSegment(descriptor: number, offset: number, bytes: number): ArrayBuffer
  dieWithParent(): void
}

export type WorkerMemory = { arrays: SharedArrays } | { addon: string; regions: Region[]; parent: number }

export type WorkerRequest =
  { type: 'load'; url: string; memory: WorkerMemory } | { type: 'map'; start: number; end: number; args: unknown }

/** `mapReduce` tells a reply from what the map module may send on the same channel. */
export type Reply = { mapReduce: 'done'; value: unknown; ms: number } | { mapReduce: 'threw'; error: unknown }

export function arraysOver(regions: Region[], bufferOf: (region: Region) => ArrayBufferLike): SharedArrays {
  const entries = regions.map((region) => {
    const Type: new (buffer: ArrayBuffer) => SharedArray = ARRAY_TYPES[region.type]
    return [region.name, new Type(bufferOf(region) as ArrayBuffer)]
  })
  return Object.freeze(Object.fromEntries(entries))
}

export function mapRegions(addon: SegmentAddon, descriptor: number, regions: Region[]): SharedArrays {
  // mmap refuses a length of 0.
  return arraysOver(regions, ({ offset, bytes }) =>
    bytes === 0 ? new ArrayBuffer(0) : addon.mapSegment(descriptor, offset, bytes),
  )
}
