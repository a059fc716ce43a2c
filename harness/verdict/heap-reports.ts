// What the guarded heap saw, in words, and who did it. The stack of the code that is to blame comes first.
import { basename } from 'node:path'
import { cleanupStepIn } from '../host/runtime/node-symbols.js'
import { groupBy } from '../model/collections.js'
import { LEAK_PER_WORKER } from '../model/growth.js'
import type { Damage, Leak, Step } from '../model/heap-protocol.js'
import type { Stack } from '../model/stack.js'
import type { InstrumentReport } from './evidence.js'
import { addonIn, frameText, has } from './frames.js'

export const ROLES = ['used', 'freed', 'made', 'taken', 'queued'] as const
type Role = (typeof ROLES)[number]
export type Stacks = Partial<Record<Role, Stack>>

const STATES: Record<Role, string> = {
  used: 'using the memory',
  freed: 'freeing it',
  made: 'allocating it',
  taken: "taking the Buffer's address",
  queued: 'queueing the work',
}
const TITLES: Record<Damage['kind'], string> = {
  'use-after-free': 'Use after free',
  'double-free': 'Double free',
  'invalid-free': 'Invalid free',
  overflow: 'Overflow',
  underflow: 'Underflow',
}
const COLLECTOR =
  /Finaliz|GlobalHandles::|WeakCallback|ArrayBufferSweeper|internal::Heap::|CallbackInfo::(OnBackingStoreFree|CallAndResetCallback)/

export function damageReport(damage: Damage & { pid: number }, stacks: Stacks): InstrumentReport {
  const { pid, kind, isBuffer } = damage
  const lead = culpritAmong(damage, stacks)
  const collected = kind === 'use-after-free' && wasCollected(stacks.freed)
  const who = basename(addonIn(stacks[lead])?.binary ?? 'native code')
  // Work is queued by the call that took the Buffer, so that stack would say nothing more.
  const roles = [...new Set([lead, ...ROLES])].filter((role) => stacks[role] && !(role === 'queued' && stacks.taken))
  // The user's line is where the work was queued, or the Buffer was handed over, if no JavaScript was running.
  const script = [stacks.used, stacks.queued, stacks.taken].find((stack) => stack?.jsFrames.length)
  const story = [
    `${useOf(damage, stacks)}.`,
    stacks.taken && `Its address was last taken${at(stacks.taken)}.`,
    stacks.freed && `It was freed${collected ? ' after a garbage collection,' : ''}${at(stacks.freed)}.`,
    stacks.made && `It was allocated${at(stacks.made)}.`,
  ]
  return {
    pid,
    summary: `${TITLES[kind]} of ${isBuffer ? 'a Buffer' : 'memory'}, by ${who}`,
    text: '',
    found: { sanitizer: 'heap', kind, story: story.filter(Boolean).join(' '), ...(collected && { collected }) },
    stacks: roles.map((role) => {
      const stack = stacks[role] as Stack
      const jsFrames =
        role === lead ? (script?.jsFrames ?? []) : `${stack.jsFrames}` === `${script?.jsFrames}` ? [] : stack.jsFrames
      return {
        ...stack,
        state: STATES[role],
        jsFrames,
        ...(role === 'freed' && { report: { number: 0, freed: true } }),
      }
    }),
  }
}

/** Node's code only trips over memory that an addon has handed it. So does an addon whose own block another has freed. */
function culpritAmong({ used }: Damage, stacks: Stacks): Role {
  const [user, freer, maker] = [stacks.used, stacks.freed, stacks.made].map((stack) => {
    const addon = addonIn(stack)
    return addon?.isActive ? addon.binary : undefined
  })
  if (freer && user === maker && freer !== maker && [user, freer].every((file) => file?.endsWith('.node')))
    return 'freed'
  if (user) return 'used'
  const suspects: Role[] = used ? ['taken', 'freed', 'made'] : ['taken', 'made', 'freed']
  return suspects.find((role) => addonIn(stacks[role])) ?? 'used'
}

/** A thread's end runs the same finalizers, with no collection. */
function wasCollected(freed: Stack | undefined): boolean {
  const frames = freed?.nativeFrames ?? []
  return has(frames, COLLECTOR) && cleanupStepIn(frames) === null && !has(frames, /TearDown|DeleteMe|FinalizeAll/)
}

function useOf({ kind, access, size, offset, isBuffer }: Damage, { used }: Stacks): string {
  if (size === null && kind === 'invalid-free') return `An address that is no block was freed${at(used)}`
  const block = `${kind === 'use-after-free' ? 'a freed' : 'a'} ${isBuffer ? 'Buffer' : 'block'}${size === null ? '' : ` of ${size} bytes`}`
  if (kind === 'double-free') return `A${block.slice(1)} was freed again${at(used)}`
  if (offset === null) return `A pointer that had been read from ${block} was followed${at(used)}`
  if (kind === 'invalid-free') return `An address ${offset} bytes from the start of ${block} was freed${at(used)}`
  if (typeof access !== 'string') {
    const beyond = kind === 'use-after-free' ? '' : ', and told to go beyond it'
    return `${access['system-call']}() was given ${block}${beyond}${at(used)}`
  }
  const verb = { read: 'read', write: 'written', use: 'used', free: 'freed' }[access]
  return `Byte ${offset} of ${block} was ${verb}${used ? at(used) : ', as a later check found'}`
}

function at(stack: Stack | undefined): string {
  if (stack === undefined) return ''
  const addon = addonIn(stack)
  const place = addon?.isActive ? frameText(addon.frame) : 'Node'
  return ` in ${place}, on ${stack.thread === 'main' ? 'the main thread' : stack.thread}`
}

type Counted = Leak & { pid: number }

/** One report for all that one call loses, or that a worker loses in one binary, with the stack of the site that loses most. */
export async function leakReports(
  leaks: Counted[],
  stackOf: (pid: number, step: Step) => Promise<Stack>,
): Promise<InstrumentReport[]> {
  const each = ({ bytes, times }: Leak): number => bytes / times
  const sorted = leaks.toSorted((a, b) => each(b) - each(a) || offsets(a).localeCompare(offsets(b), 'en'))
  const reports: InstrumentReport[] = []
  for (const [lead, ...rest] of groupBy(sorted, reportKey).values()) {
    // Each process and worker reports the same again.
    const sites = [...groupBy([lead, ...rest], ({ what }) => what).values()].map(([first]) => first)
    const bytes = Math.round(sites.reduce((sum, site) => sum + each(site), 0))
    // Most addons lose a few bytes to each worker that loads them.
    if (lead.per === 'worker' && bytes < LEAK_PER_WORKER.bytes) continue
    const stack = { ...(await stackOf(lead.pid, lead.made)), state: 'making what was lost' }
    const amounts = [bytes > 0 && `${bytes} bytes`, ...handlesIn(sites)].filter(Boolean).join(' and ')
    const story = `Nothing points to what ${lead.times} ${lead.per}s made${at(stack)}, and it was never freed.`
    const found = { sanitizer: 'heap', kind: `leak-per-${lead.per}`, story } as const
    const summary = `Each ${lead.per} loses ${amounts || 'an empty block'}`
    reports.push({ pid: lead.pid, summary, text: '', found, stacks: [stack] })
  }
  return reports
}

const offsets = ({ what, made }: Leak): string => `${what} ${made.stack.slice(0, 8).map(({ offset }) => offset)}`
/** A stripped binary does not say which sites are one function's, but the JavaScript that called it does. */
function reportKey({ per, made }: Leak): string {
  const [frame] = made.script
  const call = per === 'call' && frame ? `${frame.file}:${frame.line}:${frame.column}` : ''
  return `${per} ${addonOf(made)} ${call}`
}

const addonOf = ({ stack }: Step): string | undefined =>
  stack.findLast(({ library }) => library.endsWith('.node'))?.library

function handlesIn(sites: Leak[]): string[] {
  const types = { reference: 'napi_ref', 'async-work': 'napi_async_work' }
  return Object.entries(types).flatMap(([kind, type]) => {
    const each = sites.reduce((sum, { what, count, times }) => sum + (what === kind ? count / times : 0), 0)
    return each > 0 ? `${Math.round(each)} ${type}` : []
  })
}
