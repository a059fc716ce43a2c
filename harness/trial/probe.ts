// The supervising side of cell/probe.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { PROBE_FILE, PROBE_VARIABLE, type ProbeOrders } from '../cell/probe/hooks.js'
import type { Addition } from '../host/host.js'
import { distFile } from '../host/paths.js'
import type { Cell } from '../model/cell.js'
import type { ProbeAction, ProbeNote } from '../model/probe.js'
import { preloadOf } from './instruments/additions.js'
import { withRealPaths } from './view/copies.js'
import { replaceStrings } from './view/strings.js'
import type { View } from './view/view.js'

/** The cell with these actions added to its probe. */
export const probed = (cell: Cell, ...actions: ProbeAction[]): Cell => ({
  ...cell,
  probe: { ...cell.probe, does: [...new Set([...(cell.probe?.does ?? []), ...actions])] },
})

/** `file` is the one that the cell loads. */
export function probeAdditions(
  { probe, target, workload }: Cell,
  file: string,
  folder: string,
  view: View,
): Addition[] {
  if (probe === undefined) return []
  const code = replaceStrings(structuredClone(target ?? { folders: [], binaries: [] }), view.place)
  const orders: ProbeOrders = { ...probe, target: code, workload: [view.place(workload.file), file], folder }
  return [preloadOf(distFile('cell/probe-preload.cjs')), { variable: PROBE_VARIABLE, value: JSON.stringify(orders) }]
}

export function probeNotes(folder: string): ProbeNote[] {
  const file = join(folder, PROBE_FILE)
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []
  return withRealPaths([...new Set(lines)].map((line) => JSON.parse(line)))
}
