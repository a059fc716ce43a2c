import type { Addition } from '../../host/host.js'
import { adapterOf } from '../../host/runtime/adapters.js'
import { type Cell, type InstrumentName, sanitizersOf } from '../../model/cell.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'
import { withAdditions } from './additions.js'
import { guardedHeap } from './heap.js'
import type { Instrument, LaunchSetup } from './instrument.js'
import { napiRules } from './napi-rules.js'
import { addressSanitizer, threadSanitizer } from './sanitizer.js'
import { watcher } from './watcher.js'

const INSTRUMENTS: Record<InstrumentName, Instrument> = {
  thread: threadSanitizer,
  address: addressSanitizer,
  napi: napiRules,
  heap: guardedHeap,
  watcher,
}

type Instrumented = Pick<Cell, 'sanitizer' | 'instruments'>

/** The guarded heap is attached last, so that it starts before the watcher, which then still sees who calls. */
export function instrumentsOf(cell: Instrumented): InstrumentName[] {
  const all = [...new Set([...sanitizersOf(cell), ...(cell.instruments ?? [])])]
  return all.sort((a, b) => Number(a === 'heap') - Number(b === 'heap'))
}

/** Why one of a cell's instruments cannot work here, or null if all can. */
export async function whyUninstrumented(cell: Instrumented & Pick<Cell, 'runtime'>): Promise<string | null> {
  const { isNode, title } = adapterOf(cell.runtime)
  if (!isNode && instrumentsOf(cell).length > 0)
    return `Sanitizers and the checks of Node-API are used only on Node, not on ${title}.`
  const reasons = await Promise.all(instrumentsOf(cell).map((name) => INSTRUMENTS[name].whyUnavailable?.(cell.runtime)))
  return reasons.find(Boolean) ?? null
}

/** What a cell's instruments, each in turn, make of the environment `env`, once that has the additions in `first`. */
export async function attachInstruments(
  cell: Instrumented,
  env: LaunchSetup['env'],
  folder: string | null,
  first: Addition[] = [],
): Promise<LaunchSetup> {
  let setup = withAdditions({ env, fixedAddresses: false }, first)
  for (const name of instrumentsOf(cell)) setup = await INSTRUMENTS[name].attach(setup, folder)
  return setup
}

export function collectEvidence(cell: Instrumented, folder: string, seen: ProcessFacts): Promise<InstrumentEvidence[]> {
  return Promise.all(
    instrumentsOf(cell).map((name) => INSTRUMENTS[name].collect(folder, [...seen.binaries], { cell, seen })),
  )
}
