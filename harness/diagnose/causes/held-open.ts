import { dirname } from 'node:path'
import { isEventLoopThread } from '../../host/runtime/node-symbols.js'
import { counted, someOf } from '../../model/quantities.js'
import type { Holder, Stack } from '../../model/trial.js'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import { type Evidence, framesOf, isHang } from '../evidence.js'
import { folderHolding, isOwnCode } from '../installed/folders.js'
import { readManifest } from '../installed/manifest.js'

/** A thread-safe function, worker or handle keeps an event loop running when there is no more to do. */
export const heldOpen: CauseDefinition = {
  code: 'held-open',
  match: loopIsHeld,
  remedy:
    'Unref it while it has no work (napi_unref_threadsafe_function, uv_unref, worker.unref()), or offer a function that closes it.',
  workarounds: [],
  lastResort:
    "Call the package's function for closing or shutting down, if it has one. Otherwise end with worker.terminate() or process.exit() when all work is done.",
}

/** The kinds of holder, with the most telling first. A worker may only be waiting for what holds its own loop. */
const KINDS: Holder['kind'][] = ['thread-safe-function', 'native-handle', 'worker', 'node-handle']

function loopIsHeld({ trial }: Evidence): Match | null {
  if (!isHang(trial)) return null
  // A command does not report its calls, and so has no workers that we know of.
  if (trial.workers.length === 0) return commandIsHeld(trial)
  const lingering = trial.faults.filter(({ outcome }) => outcome === 'lingered')
  const threads = lingering.map(({ worker, inBaseline }) =>
    inBaseline ? 'main of the serial baseline' : worker === null ? 'main' : `worker ${worker}`,
  )
  const stack = trial.stacks.find(({ thread, holders }) => holders?.length && threads.includes(thread))
  if (trial.outcome !== 'lingered' || stack === undefined) return null
  return matched(`The calls finished, but ${heldBy(stack)}.`)
}

/** Nothing says that a command's work was done, so the cause is certain only if no thread could ever wake again. */
function commandIsHeld({ outcome, stacks }: Evidence['trial']): Match | null {
  const isAtWork = (stack: Stack): boolean => isEventLoopThread(framesOf(stack)) && !stack.state.startsWith('idle')
  if (stacks.some(isAtWork)) return null
  for (const kind of KINDS.filter((each) => each !== 'node-handle')) {
    const stack = stacks.find(({ holders }) => holders?.some((holder) => holder.kind === kind))
    if (stack === undefined) continue
    const doubt = outcome === 'timed-out' ? 'It may have been waiting for work that was still to come.' : null
    return { evidence: `No JavaScript was running, but ${heldBy(stack)}.`, doubt }
  }
  return null
}

function heldBy({ thread, holders = [] }: Stack): string {
  const ranked = holders.toSorted((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind))
  const subject = /^worker \d/.test(thread) ? thread : 'the process'
  return `${subject} is kept alive by ${someOf(ranked.map(inWords), 3)}`
}

function inWords({ kind, name, count, file, place }: Holder): string {
  if (file === null) return counted(count, name)
  const how = kind === 'worker' ? `started at ${place}` : `whose callback is ${place}`
  return `${counted(count, name)}${ofPackage(file)} ${how}`
}

function ofPackage(file: string): string {
  const folder = isOwnCode(file) ? undefined : folderHolding('package.json', dirname(file))
  const { name, version } = folder === undefined ? {} : readManifest(folder)
  return name === undefined ? '' : ` of ${[name, version].filter(Boolean).join(' ')}`
}
