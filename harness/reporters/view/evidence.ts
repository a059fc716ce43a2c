import { basename } from 'node:path'
import { groupBy } from '../../model/collections.js'
import type { Cause, Example } from '../../model/finding.js'
import type { Stack } from '../../model/stack.js'
import { isHang, runsJavaScript, stuckInAddons } from '../../verdict/facts.js'
import { linesOf } from '../text/escape.js'
import { type Block, listed, said } from './blocks.js'
import { excerpt, FULL, type Room } from './room.js'
import { stackBlocks } from './stacks.js'

/** The causes that already say what the fault's address means. */
const TELL_ADDRESS = ['unloaded-code', 'null-pointer', 'stack-overflow', 'unsupported-cpu']

/** A trial's further faults, error details, stacks and output. What `cause` makes needless is left out. */
export function evidence(trial: Example, room: Room, cause: Cause | null = null): Block[] {
  const distinct = trial.faults.filter(({ message }) =>
    room === FULL ? message !== trial.message : generalised(message) !== generalised(trial.message ?? ''),
  )
  const others = [...groupBy(distinct, ({ message }) => (room === FULL ? message : generalised(message))).values()].map(
    ([{ outcome, message }, ...alike]) =>
      `${outcome}: ${message}${alike.length > 0 ? ` (and ${alike.length} alike)` : ''}`,
  )
  const details = [...new Set(trial.faults.flatMap(({ detail }) => detail ?? []))]
  const shownDetails = room === FULL ? details : details.slice(0, 1)
  return [
    ...listed('Other faults', excerpt(others, { ...room, lines: room.faults }, 'head')),
    ...shownDetails.flatMap((detail) => listed('Detail', excerpt(linesOf(detail), room, 'head'))),
    ...said(TELL_ADDRESS.includes(cause?.code ?? '') ? null : faultAddressText(trial)),
    ...stackBlocks(stacksToShow(trial, room, cause), room),
    // The end of the output is nearest to the fault.
    ...(['stderr', 'stdout'] as const).flatMap((name) => listed(name, excerpt(linesOf(trial[name]), room, 'tail'))),
  ]
}

export function stacksToShow(trial: Example, room: Room, cause: Cause | null): Stack[] {
  // The stack of an idle event loop says nothing about what holds it.
  if (cause?.code === 'held-open') return []
  if (room === FULL) return trial.stacks
  return (isHang(trial) ? withoutIdle(trial.stacks) : trial.stacks).map((stack) => ({
    ...stack,
    jsFrames: withoutStartUp(stack.jsFrames),
    ...(stack.work && { work: { ...stack.work, jsFrames: withoutStartUp(stack.work.jsFrames) } }),
  }))
}

/** Below a program's outermost frame lie only Node's loader and its queues. */
function withoutStartUp(frames: string[]): string[] {
  const outermost = frames.findLastIndex((frame) => !/(^|\()node:internal\//.test(frame))
  return outermost < 0 ? frames : frames.slice(0, outermost + 1)
}

/** An addon's own threads always wait inside it. They matter only beside a call that is stuck there. */
function withoutIdle(stacks: Stack[]): Stack[] {
  const stuck = stuckInAddons(stacks)
  if (stuck.some(runsJavaScript)) return stacks
  const isBusy = (stack: Stack): boolean =>
    runsJavaScript(stack) ? stack.activity !== 'events' : stack.activity === 'running'
  return stacks.filter((stack) => stuck.includes(stack) || isBusy(stack) || stack.activity === undefined)
}

/** Where a crash struck, in a sentence. */
function faultAddressText(trial: Example): string | null {
  const fault = trial.stacks.find((stack) => stack.fault !== null)?.fault
  if (!fault) return null
  if (fault.stackOverflow) return `The stack overflowed at address ${fault.address}.`
  if (fault.library === null) return `The fault address ${fault.address} is in no library.`
  return `The fault address ${fault.address} belongs to ${basename(fault.library)}${fault.unloaded ? ', which had already been unloaded' : ''}.`
}

/** A message without the numbers that differ between workers that ended the same way. */
function generalised(message: string): string {
  return message.replace(/\b(worker|pid|process|call|iteration) \d+|0x[\da-f]+/gi, '$1')
}
