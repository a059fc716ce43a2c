import { counted } from '../../model/quantities.js'

/** How much evidence a report has room for. */
export interface Room {
  faults: number
  stacks: number
  lines: number
  lineLength: number
}

export const ALL = Number.POSITIVE_INFINITY
export const BRIEF: Room = { faults: 3, stacks: 3, lines: 12, lineLength: 300 }
export const GLANCE: Room = { ...BRIEF, stacks: 1, lines: 4 }
export const FULL: Room = { faults: ALL, stacks: ALL, lines: ALL, lineLength: ALL }

/** As many lines as there is room for, with a line that says what was cut. */
export function excerpt(lines: string[], room: Room, keep: 'head' | 'tail'): string[] {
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
