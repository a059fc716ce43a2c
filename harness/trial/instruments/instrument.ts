// An instrument watches a cell from inside its processes. It adds to the launch, and gives evidence afterwards.
import type { Launch } from '../../host/host.js'
import type { Cell, Runtime } from '../../model/cell.js'
import type { InstrumentEvidence } from '../../verdict/evidence.js'
import type { ProcessFacts } from '../../verdict/process-facts.js'

/** The parts of a launch that an instrument may change. */
export type LaunchSetup = Pick<Launch, 'env' | 'additions' | 'fixedAddresses'>

/** A trial whose processes have all ended. */
export interface Ended {
  cell: Pick<Cell, 'sanitizer'>
  seen: ProcessFacts
}

export interface Instrument {
  /** Why it cannot work with this runtime, if it cannot. Its cells are then skipped. */
  whyUnavailable?(runtime: Runtime): Promise<string | null>
  /** Adds to a setup, and keeps what others have added. Reports go to files in `folder`, or without one to stderr. */
  attach(setup: LaunchSetup, folder: string | null): Promise<LaunchSetup>
  /** Reads what it left in `folder`, once no process is left. `binaries` are the native binaries that were loaded. */
  collect(folder: string, binaries: string[], trial: Ended): Promise<InstrumentEvidence>
}
