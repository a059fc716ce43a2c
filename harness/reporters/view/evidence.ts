import type { CellResult } from '../../model/result.js'
import type { Stack } from '../../model/trial.js'
import { linesOf } from '../text/escape.js'
import { counted, someOf } from '../text/quantities.js'
import { type Block, groupBy, listed, said } from './blocks.js'

/** How much evidence a report has room for. */
export interface Room {
  faults: number
  stacks: number
  lines: number
  lineLength: number
}

const ALL = Number.POSITIVE_INFINITY
export const BRIEF: Room = { faults: 3, stacks: 3, lines: 12, lineLength: 300 }
export const FULL: Room = { faults: ALL, stacks: ALL, lines: ALL, lineLength: ALL }

/** A cell's further faults, error details and stacks. */
export function evidence(cell: CellResult, room: Room): Block[] {
  const others = [...new Set(cell.faults.filter(({ message }) => message !== cell.message).map(faultLine))]
  const details = [...new Set(cell.faults.flatMap(({ detail }) => detail ?? []))]
  const shownDetails = room === FULL ? details : details.slice(0, 1)
  return [
    ...listed('Other faults', excerpt(others, { ...room, lines: room.faults }, 'head')),
    ...shownDetails.flatMap((detail) => listed('Detail', excerpt(linesOf(detail), room, 'head'))),
    ...stackBlocks(cell.stacks, room),
  ]
}

/** What a cell printed. The end is kept, since that is nearest to the fault. */
export function output(cell: CellResult, room: Room): Block[] {
  return (['stderr', 'stdout'] as const).flatMap((name) => listed(name, excerpt(linesOf(cell[name]), room, 'tail')))
}

/** Where a crash struck, in a sentence. */
export function faultAddressText(cell: CellResult): string | null {
  const fault = cell.stacks.find((stack) => stack.fault !== null)?.fault
  if (!fault) return null
  if (fault.stackOverflow) return `The stack overflowed at address ${fault.address}.`
  if (fault.library === null) return `The fault address ${fault.address} is in no library.`
  return `The fault address ${fault.address} belongs to ${fault.library}${fault.unloaded ? ', which had already been unloaded' : ''}.`
}

function faultLine({ outcome, message }: CellResult['faults'][number]): string {
  return `${outcome}: ${message}`
}

/** Threads with one stack share a listing, and the likeliest culprits come first. */
function stackBlocks(stacks: Stack[], room: Room): Block[] {
  const ranked = stacks.toSorted((a, b) => suspicion(b) - suspicion(a))
  const groups = [
    ...groupBy(ranked, ({ state, frames, jsFrames }) => JSON.stringify([state, frames, jsFrames])).values(),
  ]
  const shown = groups.slice(0, room.stacks).flatMap((group) => {
    const [{ state, frames, jsFrames }] = group
    const threads = group.map(({ thread, pid }) => `${thread} (pid ${pid})`)
    const title = `${someOf(threads, room.faults)}, ${state}`
    if (frames.length + jsFrames.length === 0) return said(title, 'No stack')
    return [
      ...listed(`Native stack of ${title}`, excerpt(frames, room, 'head')),
      ...listed(`JavaScript stack of ${title}`, excerpt(jsFrames, room, 'head')),
    ]
  })
  const hidden = groups.slice(room.stacks).flat().length
  return [...shown, ...said(hidden > 0 ? `${counted(hidden, 'more thread')}: see the html or json report.` : null)]
}

function suspicion({ state, fault, frames, jsFrames, thread }: Stack): number {
  if (fault !== null || state === 'crashed') return 8
  const inAddon = frames.some((frame) => /\.node[!+]/.test(frame))
  return (inAddon ? 4 : 0) + (jsFrames.length > 0 ? 2 : 0) + (/^worker \d/.test(thread) ? 1 : 0)
}

function excerpt(lines: string[], room: Room, keep: 'head' | 'tail'): string[] {
  const clip = (line: string) => clipped(line, room)
  if (lines.length <= room.lines + 1) return lines.map(clip)
  const cut = `… ${lines.length - room.lines} more lines`
  return keep === 'head' ? [...lines.slice(0, room.lines).map(clip), cut] : [cut, ...lines.slice(-room.lines).map(clip)]
}

function clipped(line: string, { lineLength }: Room): string {
  if (line.length <= lineLength) return line
  const kept = line.slice(0, lineLength).replace(/\p{Cs}$/u, '')
  return `${kept}… ${counted(line.length - kept.length, 'more character')}`
}
