import { basename } from 'node:path'
import { groupBy } from '../../model/collections.js'
import type { CellResult } from '../../model/result.js'
import { linesOf } from '../text/escape.js'
import { type Block, listed, said } from './blocks.js'
import { excerpt, FULL, type Room } from './room.js'
import { stackBlocks } from './stacks.js'

/** A cell's further faults, error details and stacks. */
export function evidence(cell: CellResult, room: Room): Block[] {
  const distinct = cell.faults.filter(({ message }) =>
    room === FULL ? message !== cell.message : generalised(message) !== generalised(cell.message ?? ''),
  )
  const others = [...groupBy(distinct, ({ message }) => (room === FULL ? message : generalised(message))).values()].map(
    ([{ outcome, message }, ...alike]) =>
      `${outcome}: ${message}${alike.length > 0 ? ` (and ${alike.length} alike)` : ''}`,
  )
  const details = [...new Set(cell.faults.flatMap(({ detail }) => detail ?? []))]
  const shownDetails = room === FULL ? details : details.slice(0, 1)
  return [
    ...listed('Other faults', excerpt(others, { ...room, lines: room.faults }, 'head')),
    ...shownDetails.flatMap((detail) => listed('Detail', excerpt(linesOf(detail), room, 'head'))),
    // The cause already says that.
    ...said(room !== FULL && cell.cause?.code === 'unloaded-code' ? null : faultAddressText(cell)),
    // The stack of an idle event loop says nothing about what holds it.
    ...(room !== FULL && cell.cause?.code === 'held-open' ? [] : stackBlocks(cell.stacks, room)),
  ]
}

/** What a cell printed. The end is kept, since that is nearest to the fault. */
export function output(cell: CellResult, room: Room): Block[] {
  return (['stderr', 'stdout'] as const).flatMap((name) => listed(name, excerpt(linesOf(cell[name]), room, 'tail')))
}

/** Where a crash struck, in a sentence. */
function faultAddressText(cell: CellResult): string | null {
  const fault = cell.stacks.find((stack) => stack.fault !== null)?.fault
  if (!fault) return null
  if (fault.stackOverflow) return `The stack overflowed at address ${fault.address}.`
  if (fault.library === null) return `The fault address ${fault.address} is in no library.`
  return `The fault address ${fault.address} belongs to ${basename(fault.library)}${fault.unloaded ? ', which had already been unloaded' : ''}.`
}

/** A message without the numbers that differ between workers that ended the same way. */
export function generalised(message: string): string {
  return message.replace(/\b(worker|pid|process|call|iteration) \d+|0x[\da-f]+/gi, '$1')
}
