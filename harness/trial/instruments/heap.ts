// The guarded heap as an instrument.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { HEAP_LOG_VARIABLE, HEAP_VARIABLE } from '../../cell/heap.js'
import { callsV8 } from '../../host/elf.js'
import { heapEntry, heapFile, heapPreload, whyNoGuardedHeap } from '../../host/guarded-heap.js'
import { readLog } from '../../host/json-file.js'
import { distFile } from '../../host/paths.js'
import { sanitizersOf } from '../../model/cell.js'
import type { Line, Step } from '../../model/heap-protocol.js'
import type { Stack } from '../../model/stack.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import { classed } from '../../verdict/frames.js'
import { coverageNotices, type Library, ofType, wasInPlace } from '../../verdict/heap-coverage.js'
import { damageReport, leakReports, ROLES, type Stacks } from '../../verdict/heap-reports.js'
import { createFrameMapper } from '../source-maps.js'
import { preloadOf, withAdditions } from './additions.js'
import type { Instrument, LaunchSetup } from './instrument.js'
import { describePlaces } from './watcher-places.js'

const LOG_FILE = 'heap.jsonl'
const MAX_REPORTS = 5
const NOT_IN_PLACE = 'Nothing failed, but the guarded heap did not run wherever an addon did, so this is no pass.'

export const guardedHeap: Instrument = {
  whyUnavailable: async (runtime) => whyNoGuardedHeap(runtime.path),

  async attach(setup, folder): Promise<LaunchSetup> {
    return withAdditions(setup, [
      ...heapPreload(heapFile() ?? ''),
      // A program that is built with AddressSanitizer would refuse to start behind another preload.
      { variable: 'ASAN_OPTIONS', value: 'verify_asan_link_order=0', separator: ':' },
      preloadOf(distFile('cell/heap-preload.cjs')),
      { variable: HEAP_VARIABLE, value: heapEntry() },
      ...(folder === null ? [] : [{ variable: HEAP_LOG_VARIABLE, value: join(folder, LOG_FILE) }]),
    ])
  },

  async collect(folder, binaries, { cell, seen }): Promise<InstrumentEvidence> {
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
    const isAsked = sanitizersOf(cell).includes('heap')
    const files = new Set([...binaries, ...ofType(lines, 'mapsMemory').map(({ library }) => library)])
    const libraries = await Promise.all([...files].map((file) => describeLibrary(file, isAsked)))
    const notices = coverageNotices(lines, libraries, seen)
    return { reports, notices, ...(isAsked && !wasInPlace(lines, seen) && { untested: NOT_IN_PLACE }) }
  },
}

/** What the guarded heap left in a trial's folder, oldest first. */
export const heapRecords = (folder: string): Line[] => readLog(join(folder, LOG_FILE))

/** Under `collect` the workload's own calls are counted, so it does not matter how they enter an addon. */
async function describeLibrary(file: string, isAsked: boolean): Promise<Library> {
  return { file, allocator: allocatorIn(file), usesV8: isAsked && (await callsV8(file)) }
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
