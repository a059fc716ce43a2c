// Whose fault it is. A package is named only if the evidence leaves no other.

import { basename } from 'node:path'
import { isLoadingAddon, isRaisedByJavaScript } from '../host/runtime/node-symbols.js'
import { makersOf, ownLineIn } from '../installed/makers.js'
import { asCulprit, type Owner, ownerOf } from '../installed/owner.js'
import { groupBy } from '../model/collections.js'
import { asSignal } from '../model/ending.js'
import type { Blame } from '../model/finding.js'
import { someOf } from '../model/quantities.js'
import type { MemoryByKind } from '../model/trial.js'
import { abortMessageOf, isRuntimesCheck } from '../verdict/crash.js'
import { type Facts, isHang, isQuit, secondLoadIn, stuckInAddons } from '../verdict/facts.js'
import { mebibytes } from '../verdict/fault.js'
import { addonIn, allocates, collectsGarbage, namesIn } from '../verdict/frames.js'
import { heldLoop } from '../verdict/held-loop.js'
import { fullPool, starvedPool, starvedPoolText } from '../verdict/starved-pool.js'
import { blameForLoad } from './causes/not-loading.js'

/** The binaries that the evidence points at. With `on: 'unknown'` they are merely possible. */
interface Lead extends Omit<Blame, 'suspects'> {
  binaries: string[]
}

const certain = (binaries: string[], reason: string): Lead => ({ on: 'package', binaries, reason })
const possible = (binaries: string[], reason: string): Lead => ({ on: 'unknown', binaries, reason })
const noAddon = (on: Blame['on'], reason: string): Lead => ({
  on,
  binaries: [],
  reason: `No addon is to blame. ${reason}`,
})
const NO_LEAD = possible([], '')
const HEAP_DAMAGED = 'The allocator found the heap damaged, which any addon can cause.'

/** `hasNativeCause` says that some addon is surely at fault. `folder` is the project's. */
export function blameFor(facts: Facts, folder: string, hasNativeCause: boolean): { owner: Owner | null; blame: Blame } {
  if (facts.fault.load) return blameForLoad(facts.fault.load, folder)
  const found = leadIn(facts, folder)
  const isOpen = hasNativeCause && found.on === 'unknown' && facts.loaded?.length
  const { on, reason, binaries } = isOpen
    ? certain(found.binaries.length === 1 ? found.binaries : (facts.loaded ?? []), 'The cause lies in a loaded addon.')
    : found
  const all = binaries.map((binary) => ownerOf(binary, folder))
  const owners = [...groupBy(all, (one) => one.folder ?? one.binary).values()].map(([first]) => first)
  if (on === 'package' && owners.length === 1) return { owner: owners[0] as Owner, blame: { on, reason, suspects: [] } }
  const suspects = owners.map(asCulprit)
  return { owner: null, blame: { on: on === 'package' ? 'unknown' : on, reason, suspects } }
}

function leadIn(facts: Facts, folder: string): Lead {
  const { fault, addon } = facts
  if (fault.outcome === 'out-of-memory' && asSignal(fault.signal) === 'SIGABRT')
    return noAddon('your-code', 'The JavaScript heap reached its limit.')
  if (isQuit(fault))
    return addon
      ? certain([addon.binary], 'Its code called exit().')
      : possible(facts.loaded ?? [], 'Node itself exits only from its main thread.')
  if (fault.report?.sanitizer === 'heap' && addon)
    return certain([addon.binary], 'A check of memory caught its code in the act.')
  if (fault.memory) return leadInMemory(fault.memory)
  if (fault.outcome === 'crashed') return inCrash(facts)
  if (isHang(fault)) return inHeldLoop(facts, folder) ?? inHang(facts)
  if (addon) return certain([addon.binary], 'Its code is on the stacks of the report.')
  const refused = secondLoadIn(facts)
  if (!refused) return NO_LEAD
  // A command may have failed for another reason, after the package had fallen back to JavaScript.
  return (fault.scene ? possible : certain)([refused.file], 'Its binary refused to load a second time.')
}

function inCrash(facts: Facts): Lead {
  const { fault, stack, addon, loaded } = facts
  if (stack === null && fault.signal === 'SIGKILL')
    return noAddon('unknown', "It was killed from outside, as the kernel's out-of-memory killer does.")
  if (facts.example.stacks.some(({ isBystander }) => isBystander))
    return possible([], 'Another thread or process sent it the signal, with kill().')
  if (stack === null) return possible(loaded ?? [], 'No stack could be taken.')
  if (stack.fault?.unloaded && stack.fault.library)
    return certain([stack.fault.library], 'A thread used its code after Node had unloaded it.')
  const inner = addon?.called ?? stack.nativeFrames
  const { loading } = fault.scene ?? {}
  const atWork = addon?.isActive ? addon.binary : loading
  // A stack can run out in any function, the allocator's and the collector's too.
  if (addon?.isActive && stack.fault?.stackOverflow) return certain([addon.binary], 'The stack ran out in its call.')
  if (atWork && allocates(inner)) return possible([atWork, ...(loaded ?? [])], HEAP_DAMAGED)
  if (atWork && collectsGarbage(inner))
    return possible([atWork, ...(loaded ?? [])], "V8's garbage collector crashed, which Node or any addon can cause.")
  if (addon?.isActive && isRuntimesCheck(facts))
    return possible([addon.binary], "A check of Node's own failed in a function that an addon had called.")
  if (stack.work && !addon) return certain([stack.work.binary], 'The crash was in async work that it had queued.')
  if (addon?.isActive && abortMessageOf(facts))
    return certain([addon.binary], 'Its code gave up, and aborted the process.')
  if (addon?.isActive) {
    const callee = inner.length > 0 && basename(inner.at(-1)?.library ?? 'code')
    return certain(
      [addon.binary],
      callee ? `The crash was in ${callee}, which it had called.` : 'The crash was in its code.',
    )
  }
  if (isRaisedByJavaScript(namesIn(stack)))
    return noAddon('your-code', 'JavaScript raised the signal, with process.kill() or process.abort().')
  // Only a command notes a binary before it has loaded.
  if (loading)
    return certain(
      [loading],
      'Node crashed while it was loading its binary, which may be built for another version of Node.',
    )
  if (isLoadingAddon(namesIn(stack))) return possible([], 'Node crashed while it was loading an addon.')
  const first = inner.find(({ origin }) => origin === 'runtime') ?? inner.find(({ library }) => library)
  const where = `The crash was in ${basename(first?.library ?? 'unknown code')}`
  if (loaded === null) return possible([], `${where}, and it is not known what that process had loaded.`)
  if (loaded.length === 0) return noAddon('runtime', `${where}, in a process that had loaded no addon.`)
  return possible(loaded, `${where}, with no addon at work. Node may be at fault, or an addon that did damage earlier.`)
}

function inHeldLoop(facts: Facts, folder: string): Lead | null {
  const loop = heldLoop(facts)
  if (loop === null) return null
  const files = loop.holders.flatMap(({ role, file, callers }) => {
    if (callers === undefined) return file ?? []
    // A socket that the user's own code asked a package for is the user's to close.
    return role !== undefined && role !== 'timer' && ownLineIn(callers)
      ? []
      : (makersOf(callers, folder).at(-1)?.binary ?? [])
  })
  if (files.length > 0)
    return (loop.isCertain ? certain : possible)(files, 'It made what keeps the event loop running.')
  if (!loop.holders.some(({ callers }) => callers)) return null
  return noAddon(loop.isCertain ? 'your-code' : 'unknown', 'Your own code opened what keeps the event loop running.')
}

function inHang({ fault, example, loaded }: Facts): Lead {
  // Nobody suspects an addon of a workload's hang if it loaded none.
  if (example.stacks.length === 0 || !(fault.scene || loaded?.length)) return NO_LEAD
  const stuck = stuckInAddons(example.stacks).map((stack) => ({ ...stack, binary: addonIn(stack)?.binary as string }))
  if (stuck.length === 0) return possible([], 'No JavaScript thread was inside an addon.')
  if (starvedPool(example.stacks))
    return certain(
      stuck.map(({ binary }) => binary),
      "Its calls occupy every thread of Node's pool.",
    )
  const full = fullPool(example.stacks)
  if (full)
    return possible(
      stuck.map(({ binary }) => binary),
      `${starvedPoolText(full)}. They may only be slow, but files, DNS and other addons wait for them.`,
    )
  const where = stuck.map(
    ({ thread, pid, state, binary }) => `Thread "${thread}" of pid ${pid} was ${state} in ${basename(binary)}.`,
  )
  // At a timeout, a thread that was running may only have been slow.
  const isCertain = fault.outcome === 'deadlocked' || stuck.every(({ activity }) => activity !== 'running')
  return (isCertain ? certain : possible)(
    stuck.map(({ binary }) => binary),
    [...new Set(where)].slice(0, 3).join(' '),
  )
}

/** One kind of memory is said to have grown if it is this many times as large as the other. */
const DOMINANT = 2

/** No addon is more than possible: Buffers, WebAssembly and Node itself use native memory too. */
function leadInMemory({ heapBytes, nativeBytes, addons }: MemoryByKind): Lead {
  const [heap, native] = [mebibytes(heapBytes), mebibytes(nativeBytes)]
  const packages = [...new Set(addons.map((file) => ownerOf(file).package))]
  const loaded = packages.length === 0 ? 'No addon was loaded.' : `Addons loaded: ${someOf(packages, 20)}.`
  if (heapBytes >= DOMINANT * nativeBytes) {
    const reason = `JavaScript's heap grew, to ${heap}, and native memory was only ${native}. A heap snapshot shows what keeps the objects (--heapsnapshot-signal). ${loaded}`
    return { on: 'unknown', reason, binaries: [] }
  }
  const grew =
    nativeBytes >= DOMINANT * heapBytes
      ? `Native memory grew, to ${native}, and JavaScript's heap was only ${heap}, so --max-old-space-size will not help.`
      : `Both grew: JavaScript's heap to ${heap}, and native memory to ${native}.`
  return { on: 'unknown', reason: `${grew} Buffers and WebAssembly count as native. ${loaded}`, binaries: addons }
}
