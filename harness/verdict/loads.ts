// Faults against a backend's `loads` and `neverLoads`.
import { basename } from 'node:path'
import type { Cell, NativePackage } from '../model/cell.js'
import { MODES } from '../model/modes.js'
import type { Fault } from '../model/trial.js'
import { capitalise, cellFault, faultOf, nameOf } from './fault.js'
import type { Observations } from './observations.js'

/** The binaries of a whole trial, those of the subject's own threads and processes included. */
export interface Loads {
  loaded: string[]
  /** The package that each binary lies in, whether it loaded or was refused. */
  packages: Map<string, string | null>
  sawNode: boolean
  hasLoaderLog: boolean
}

type Refusal = { file: string; message: string }

export function loadFaults(cell: Cell, seen: Observations, loads: Loads | null): Fault[] {
  if (loads === null || seen.skipped !== null) return []
  if (!loads.sawNode) {
    const message = `It could not be seen which binaries the command loaded, so the backend's layer is not confirmed: it started no Node process, or one without the environment that it was given.`
    return [wrongLayer(message)]
  }
  return [
    ...(cell.backend.loads ?? []).flatMap((wanted) => missing(cell, seen, loads, wanted)),
    ...(cell.backend.neverLoads ?? []).flatMap((banned) => present(cell, loads, banned)),
  ]
}

/** What `neverLoads` could not see. */
export function loadNotices(cell: Cell, loads: Loads | null): string[] {
  if (!cell.backend.neverLoads?.length || loads?.hasLoaderLog !== false) return []
  const unseen = cell.command ? 'processes started with other NODE_OPTIONS' : "the workload's own threads and processes"
  return [`neverLoads was not checked in ${unseen}: that needs glibc's loader.`]
}

function missing(cell: Cell, seen: Observations, loads: Loads, wanted: NativePackage): Fault[] {
  const isWanted = (file: string): boolean => isOf(wanted, loads, file)
  const explain = (who: string, refusals: Refusal[]): [string, string | null] => {
    const refusal = refusals.findLast(({ file }) => isWanted(file))?.message ?? null
    const message = `${who} loaded no binary of ${wanted.name}, which the backend "${cell.backend.name}" must load`
    return [refusal === null ? message : `${message}: ${refusal.split('\n')[0]}`, refusal]
  }
  if (cell.command) {
    if (!loads.loaded.some(isWanted)) return [wrongLayer(...explain('The command', seen.main.loadErrors))]
    // Not every process of a command needs the binary. One that tried and failed has fallen back.
    const fellBack = seen.threads.find(
      ({ binaries, loadErrors }) => !binaries.some(isWanted) && loadErrors.some(({ file }) => isWanted(file)),
    )
    return fellBack ? [wrongLayer(...explain('A thread of the command', fellBack.loadErrors))] : []
  }
  // The workload may leave the work to threads or processes of its own.
  if (loads.loaded.some(isWanted) && ![...seen.binaries].some(isWanted)) return []
  return seen.everyone.flatMap((one) => {
    const hasCalled = one.state === 'called' || (MODES[cell.mode].interrupts && one.returned.length > 0)
    if (!hasCalled || one.binaries.some(({ file }) => isWanted(file))) return []
    const [message, detail] = explain(capitalise(nameOf(one)), one.loadErrors)
    return faultOf(cell, one, 'wrong-layer', message, { phase: 'load', detail })
  })
}

function present({ backend, command }: Cell, loads: Loads, banned: NativePackage): Fault[] {
  const subject = command ? 'The command' : 'The workload'
  const rule = `the backend "${backend.name}" must never load`
  const found = loads.loaded.find((file) => isOf(banned, loads, file))
  if (found) return [wrongLayer(`${subject} loaded ${basename(found)} of ${banned.name}, which ${rule}`, found)]
  const stray = loads.loaded.find((file) => loads.packages.get(file) === null)
  if (!stray) return []
  return [wrongLayer(`${subject} loaded ${stray}, which lies in no package and may be ${banned.name}'s, which ${rule}`)]
}

const isOf = ({ holders }: NativePackage, { packages }: Loads, file: string): boolean =>
  holders.includes(packages.get(file) ?? '')

const wrongLayer = (message: string, detail: string | null = null): Fault =>
  cellFault('wrong-layer', message, { phase: 'load', detail })
