// Which binaries the evidence of a failed trial points at. It never picks one of several.

import { basename } from 'node:path'
import { isLoadingAddon, isRaisedByJavaScript, RUNS_JAVASCRIPT } from '../host/runtime/node-symbols.js'
import { isOwnCode } from '../installed/folders.js'
import { asSignal } from '../model/ending.js'
import type { NativeFrame, Stack } from '../model/trial.js'
import { NOT_REGISTERED } from './causes/not-context-aware.js'
import { crashedStack, framesOf, isHang, loadedBinaries, type Symptoms, threadsOf } from './evidence.js'
import { heldLoop } from './held-loop.js'

export interface Pointers {
  binaries: string[]
  /** Whether the fault lies in one of them for certain. Otherwise they are merely possible. */
  isCertain: boolean
  reason: string
}

const RUNTIME = /^(lib)?node(js)?(\.so|$)|^(bun|deno)(\.exe)?$/
const HEAP_DAMAGED = 'The allocator found the heap damaged, which any addon can cause.'

const allocates = (frames: NativeFrame[]): boolean =>
  frames.some((frame) => /^(__libc_)?(malloc|calloc|realloc)$/.test(frame.function ?? ''))

/** Null if the fault is not of a kind that an addon is suspected of, such as a failed assertion. */
export function pointersIn(trial: Symptoms): Pointers | null {
  const loaded = trial.scene ? trial.scene.binaries : trial.main && loadedBinaries(trial)
  if (trial.outcome === 'out-of-memory' && asSignal(trial.signal) === 'SIGABRT')
    return nobody('The JavaScript heap reached its limit.')
  if (trial.outcome === 'crashed') return inCrash(trial, loaded)
  // Nobody suspects an addon of a workload's hang if it loaded none.
  if (isHang(trial)) return inHeldLoop(trial) ?? (trial.scene || loaded?.length ? inHang(trial, loaded ?? []) : null)
  const refused = threadsOf(trial).flatMap(({ loadErrors }) => loadErrors.filter((e) => NOT_REGISTERED.test(e.message)))
  if (refused.length > 0) {
    // A command may have failed for another reason, after the package had fallen back to JavaScript.
    const binaries = refused.map(({ file }) => file)
    return { binaries, isCertain: trial.scene === undefined, reason: 'Its binary refused to load a second time.' }
  }
  const reported = trial.stacks.flatMap((stack) => addonIn(stack, loaded ?? [])?.binary ?? [])
  return reported.length > 0 ? certain(reported, 'Its code is on the stacks of the report.') : null
}

function inCrash(trial: Symptoms, loaded: string[] | null): Pointers {
  const stack = crashedStack(trial)
  if (stack === undefined && trial.signal === 'SIGKILL')
    return nobody("It was killed from outside, as the kernel's out-of-memory killer does.")
  if (stack === undefined) return possible(loaded ?? [], 'No stack could be taken.')
  if (stack.fault?.unloaded && stack.fault.library)
    return certain([stack.fault.library], 'A thread used its code after Node had unloaded it.')
  const addon = addonIn(stack, loaded ?? [])
  const inner = framesOf(stack).slice(0, addon?.depth)
  if (addon?.isActive) {
    if (addon.depth === 0) return certain([addon.binary], 'The crash was in its code.')
    return allocates(inner)
      ? possible([addon.binary, ...(loaded ?? [])], HEAP_DAMAGED)
      : certain([addon.binary], `The crash was in ${basename(inner.at(-1)?.library ?? 'code')}, which it had called.`)
  }
  const names = inner.map((frame) => frame.function ?? '')
  if (isRaisedByJavaScript(names))
    return nobody('JavaScript raised the signal, with process.kill() or process.abort().')
  if (isLoadingAddon(names)) return inLoading(trial.scene?.loading, loaded ?? [], inner)
  const where = `The crash was in ${basename(inner.find(({ library }) => library)?.library ?? 'unknown code')}`
  if (loaded === null) return possible([], `${where}, and it is not known what that process had loaded.`)
  if (loaded.length === 0) return nobody(`${where}, in a process that had loaded no addon.`)
  return possible(loaded, `${where}, with no addon at work. Node may be at fault, or an addon that did damage earlier.`)
}

/** Only a command notes a binary before it has loaded. */
function inLoading(loading: string | undefined, loaded: string[], frames: NativeFrame[]): Pointers {
  if (loading === undefined) return possible([], 'Node crashed while it was loading an addon.')
  return allocates(frames)
    ? possible([loading, ...loaded], HEAP_DAMAGED)
    : certain(
        [loading],
        'Node crashed while it was loading its binary, which may be built for another version of Node.',
      )
}

function inHeldLoop(trial: Symptoms): Pointers | null {
  const loop = heldLoop(trial)
  // A worker that the user's own script started is no package's doing.
  const binaries = loop?.holders.flatMap(({ kind, file }) =>
    !file || (kind === 'worker' && isOwnCode(file)) ? [] : file,
  )
  if (!loop || !binaries?.length) return null
  return { binaries, isCertain: loop.isCertain, reason: 'It made what keeps the event loop running.' }
}

function inHang({ stacks, outcome }: Symptoms, loaded: string[]): Pointers | null {
  if (stacks.length === 0) return null
  const inAddons = stacks.flatMap((stack) => {
    const addon = addonIn(stack, loaded)
    return addon?.isActive ? [{ stack, binary: addon.binary }] : []
  })
  // The threads of an addon's own pool always wait inside it, which proves nothing.
  const callers = inAddons.filter(({ stack }) => /^(worker \d+|main)$/.test(stack.thread))
  const pooled = inAddons.filter(({ stack }) => framesOf(stack).some((f) => f.function?.includes('ThreadPoolWork')))
  const stuck = callers.length > 0 ? callers : pooled
  if (stuck.length === 0) return possible([], 'No JavaScript thread was inside an addon.')
  const where = stuck.map(
    ({ stack: { thread, pid, state }, binary }) =>
      `Thread "${thread}" of pid ${pid} was ${state} in ${basename(binary)}.`,
  )
  // At a timeout, a thread that was running may only have been slow.
  const isCertain = outcome === 'deadlocked' || stuck.every(({ stack }) => stack.state !== 'running')
  return { binaries: stuck.map(({ binary }) => binary), isCertain, reason: where.slice(0, 3).join(' ') }
}

/** The innermost addon on a stack. It is not active if it has called back into JavaScript. */
export function addonIn(stack: Stack, loaded: string[]): { binary: string; depth: number; isActive: boolean } | null {
  const frames = framesOf(stack)
  for (const [depth, { library }] of frames.entries()) {
    if (library === null || RUNTIME.test(basename(library))) continue
    // A sanitizer gives only a file name. A library among the installed packages is some addon's helper.
    const [named, ...namesakes] = loaded.filter((file) => file === library || basename(file) === library)
    const binary = namesakes.length === 0 && named ? named : library
    if (named === undefined && !library.endsWith('.node') && isOwnCode(library)) continue
    const isActive = !frames.slice(0, depth).some((frame) => RUNS_JAVASCRIPT.test(frame.function ?? ''))
    return { binary, depth, isActive }
  }
  return null
}

const certain = (binaries: string[], reason: string): Pointers => ({ binaries, isCertain: true, reason })
const possible = (binaries: string[], reason: string): Pointers => ({ binaries, isCertain: false, reason })
const nobody = (reason: string): Pointers => certain([], `No addon is to blame. ${reason}`)
