// The guarded heap as an instrument.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { HEAP_LOG_VARIABLE, HEAP_VARIABLE } from '../../cell/heap.js'
import { heapFile, whyNoGuardedHeap } from '../../host/guarded-heap.js'
import { distFile } from '../../host/paths.js'
import type { Line, Part, Step } from '../../model/heap-protocol.js'
import { type Notice, withNotices } from '../../model/notices.js'
import type { Stack } from '../../model/trial.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import { classed } from '../../verdict/frames.js'
import { damageReport, leakReports, ROLES, type Stacks } from '../../verdict/heap-reports.js'
import { createFrameMapper } from '../source-maps.js'
import { preloadOf, withAdditions } from './additions.js'
import type { Instrument, Setup } from './instrument.js'
import { describePlaces } from './watcher-places.js'

const LOG_FILE = 'heap.jsonl'
const MAX_REPORTS = 5
const UNCHECKED: Record<Part, string> = {
  all: 'The guarded heap did not start in a process, so its memory was not checked',
  buffers: 'Buffers were not guarded',
  collections: 'Collections were not always forced before async work',
  leaks: 'Leaks were not counted',
}

export const guardedHeap: Instrument = {
  whyUnavailable: async (runtime) => whyNoGuardedHeap(runtime.path),

  async attach(setup, folder): Promise<Setup> {
    const file = heapFile() ?? ''
    return withAdditions(setup, [
      { variable: 'LD_PRELOAD', value: file, separator: ':' },
      preloadOf(distFile('cell/heap-preload.cjs')),
      { variable: HEAP_VARIABLE, value: file },
      ...(folder === null ? [] : [{ variable: HEAP_LOG_VARIABLE, value: join(folder, LOG_FILE) }]),
    ])
  },

  async collect(folder, binaries): Promise<InstrumentEvidence> {
    const lines = heapRecords(folder)
    const mapped = createFrameMapper()
    const stackOf = async (pid: number, { tid, stack, script }: Step): Promise<Stack> => {
      const thread = tid === pid ? 'main' : `thread ${tid}`
      return classed(
        { pid, thread, state: '', ...(await describePlaces(stack)), jsFrames: mapped(script), fault: null },
        binaries,
      )
    }
    const damaged = ofType(lines, 'damage').map((damage) => async () => {
      const stacks: Stacks = {}
      for (const role of ROLES) if (damage[role]) stacks[role] = await stackOf(damage.pid, damage[role])
      const script = ofType(lines, 'script').find(({ pid }) => pid === damage.pid)
      if (stacks.used && script) stacks.used.jsFrames = mapped(script.frames)
      return damageReport(damage, stacks)
    })
    const reports = [
      ...(await Promise.all(damaged.slice(0, MAX_REPORTS).map((describe) => describe()))),
      ...(await leakReports(ofType(lines, 'leak'), stackOf)),
    ]
    return withNotices({ reports, notices: [] }, unchecked(lines, binaries))
  },
}

/** What the guarded heap left in a trial's folder, oldest first. */
export function heapRecords(folder: string): Line[] {
  const file = join(folder, LOG_FILE)
  // What follows the last line break is empty, or was cut short by a full disk.
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []
  return lines.map((line) => JSON.parse(line))
}

const ofType = <T extends Line['type']>(lines: Line[], type: T): (Line & { type: T })[] =>
  lines.filter((line): line is Line & { type: T } => line.type === type)

function unchecked(lines: Line[], binaries: string[]): Notice[] {
  const parts = new Set(ofType(lines, 'unchecked').map(({ part, reason }) => `${UNCHECKED[part]}: ${reason}.`))
  if (ofType(lines, 'started').length === 0)
    return parts.size > 0 ? [...parts] : ['The guarded heap started in no Node process, so no memory was checked.']
  const ownHeaps = binaries.flatMap((file) => {
    const allocator = allocatorIn(file)
    const what = `${basename(file)} has ${allocator} built in`
    return allocator ? `${what}, and what it allocates there was not checked. The Buffers that it used were.` : []
  })
  return [...parts, ...ownHeaps]
}

const allocators = new Map<string, string | null>()
/** Such binaries are stripped, but keep the allocator's messages. sharp merely asks whether jemalloc is there. */
const MARKS = { mimalloc: 'mimalloc', jemalloc: '<jemalloc>' }

function allocatorIn(file: string): string | null {
  if (!existsSync(file)) return null
  const key = `${file} ${statSync(file).mtimeMs}`
  if (!allocators.has(key)) {
    const bytes = readFileSync(file)
    allocators.set(key, Object.entries(MARKS).find(([, mark]) => bytes.includes(mark))?.[0] ?? null)
  }
  return allocators.get(key) ?? null
}
