import type { Cell, InstrumentName } from '../../model/cell.js'
import type { Evidence } from '../../verdict/evidence.js'
import type { Instrument, Setup } from './instrument.js'
import { addressSanitizer, threadSanitizer } from './sanitizer.js'

const INSTRUMENTS: Record<InstrumentName, Instrument> = {
  thread: threadSanitizer,
  address: addressSanitizer,
}

type Instrumented = Pick<Cell, 'sanitizer' | 'instruments'>

export function instrumentsOf({ sanitizer, instruments = [] }: Instrumented): InstrumentName[] {
  return [...new Set(sanitizer ? [sanitizer, ...instruments] : instruments)]
}

/** What a cell's instruments, each in turn, make of the environment `env`. */
export async function attachInstruments(cell: Instrumented, env: Setup['env'], folder: string | null): Promise<Setup> {
  let setup: Setup = { env, fixedAddresses: false }
  for (const name of instrumentsOf(cell)) setup = await INSTRUMENTS[name].attach(setup, folder)
  return setup
}

export function collectEvidence(cell: Instrumented, folder: string, binaries: string[]): Promise<Evidence[]> {
  return Promise.all(instrumentsOf(cell).map((name) => INSTRUMENTS[name].collect(folder, binaries)))
}
