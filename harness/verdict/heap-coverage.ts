// What the guarded heap did not check in a trial.
import { basename } from 'node:path'
import type { Line, Part } from '../model/heap-protocol.js'
import { usesV8 } from '../model/notices.js'
import type { ProcessFacts } from './process-facts.js'

/** What a library's file shows. */
export interface Library {
  file: string
  /** The name of one that is built in. */
  allocator: string | null
  usesV8: boolean
}

type Processes = Pick<ProcessFacts, 'addonUsers' | 'crashes' | 'stop'>

const UNCHECKED: Record<Part, string> = {
  all: 'The guarded heap did not start in a process, so its memory was not checked',
  buffers: 'Buffers were not guarded',
  collections: 'Collections were not always forced',
  leaks: 'Not all leaks were counted',
  bypasses: 'An addon that is opened with RTLD_DEEPBIND, or that maps memory for itself, would go unchecked',
}
const NEVER_STARTED = 'The guarded heap started in no Node process, so no memory was checked.'

export const ofType = <T extends Line['type']>(lines: Line[], type: T): (Line & { type: T })[] =>
  lines.filter((line): line is Line & { type: T } => line.type === type)

const pidsOf = (lines: Line[], type: Line['type']): Set<number> => new Set(ofType(lines, type).map(({ pid }) => pid))

/** Whether it ran in some process, failed to start in none, and was in each that is known to have loaded an addon. */
export function wasInPlace(lines: Line[], { addonUsers }: Processes): boolean {
  const started = pidsOf(lines, 'started')
  const hasFailed = ofType(lines, 'unchecked').some(({ part }) => part === 'all')
  return started.size > 0 && !hasFailed && addonUsers.every(({ pid }) => started.has(pid))
}

export function coverageNotices(lines: Line[], libraries: Library[], seen: Processes): string[] {
  const parts = new Set(ofType(lines, 'unchecked').map(({ part, reason }) => `${UNCHECKED[part]}: ${reason}.`))
  if (pidsOf(lines, 'started').size === 0) return parts.size > 0 ? [...parts] : [NEVER_STARTED]
  const mappers = new Set(ofType(lines, 'mapsMemory').map(({ library }) => library))
  const ownHeaps = libraries.flatMap(({ file, allocator }) => {
    if (allocator === null && !mappers.has(file)) return []
    const what = allocator === null ? 'maps memory for itself' : `has ${allocator} built in`
    return `${basename(file)} ${what}, and what it allocates there was not checked. The Buffers that it used were.`
  })
  const direct = libraries.filter((library) => library.usesV8).map(({ file }) => file)
  const v8 = `${usesV8(direct)}. Lost handles of V8 were not counted, nor lost memory unless the calls go through NAN.`
  return [...parts, ...ownHeaps, ...(direct.length > 0 ? [v8] : []), ...unfinished(lines, seen)]
}

/** A crash or a stop is a fault, and so passes for nothing. */
function unfinished(lines: Line[], { crashes, stop }: Processes): string[] {
  const settled = new Set([...pidsOf(lines, 'finished'), ...pidsOf(lines, 'damage'), ...crashes.map(({ pid }) => pid)])
  const count = [...pidsOf(lines, 'guarding')].filter((pid) => !settled.has(pid)).length
  if (count === 0 || stop !== null) return []
  return [
    `The guarded heap's last check was not made in ${count === 1 ? 'a process' : `${count} processes`} that had an addon and did not exit normally. Leaks there, and damage that made no fault, would go unseen.`,
  ]
}
