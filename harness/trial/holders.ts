// Says what each of the handles that keep an idle thread alive is, and whose code made it.
import { basename } from 'node:path'
import { findSourceLines, inspectBinary } from '../host/elf.js'
import type { Place } from '../host/host.js'
import type { CodePointer, LoopHandle } from '../host/inspector.js'
import { isInAddon, isNodeLibrary, ownerOfCallback } from '../host/runtime/node-symbols.js'
import { groupBy } from '../model/collections.js'
import type { Holder } from '../model/trial.js'
import type { ProcessFacts } from '../verdict/process-facts.js'

type Names = (pointer: CodePointer | null) => { function: string | undefined; place: string } | undefined

const MAX_HOLDERS = 20
/** libuv's names for the handles that Node's own modules make. */
const IN_WORDS: Record<string, string> = {
  fs_event: 'file watcher',
  fs_poll: 'file watcher',
  process: 'child process',
  signal: 'signal listener',
  tcp: 'TCP socket or server',
  tty: 'terminal',
  udp: 'UDP socket',
}

/** By thread id. */
export async function describeHolders({ loops, ownWorkers }: ProcessFacts): Promise<Map<number, Holder[]>> {
  const pointers = [...loops.values()].flat().flatMap(({ callback, ownerCallbacks }) => [callback, ...ownerCallbacks])
  const names = await nameCode(pointers.filter((pointer) => pointer !== null))
  return new Map(
    [...loops].map(([tid, handles]) => {
      const workers = [...ownWorkers.values()].filter(({ parent }) => parent === tid).map(({ place }) => place)
      return [tid, holdersOf(handles, workers, names)]
    }),
  )
}

function holdersOf(handles: LoopHandle[], workers: string[], names: Names): Holder[] {
  const all = handles.map((handle) => holderOf(handle, names))
  // Node holds the loop for a worker through its message ports, and through one handle that all workers share.
  const others = all.filter(
    ({ kind }, at) => handles[at]?.type !== 'async' || !['worker', 'node-handle'].includes(kind),
  )
  const holders = workers.length > 0 && others.length < all.length ? [...workers.map(workerAt), ...others] : all
  return [...groupBy(holders, (holder) => JSON.stringify(holder)).values()]
    .map((same) => ({ ...same[0], count: same.length }))
    .slice(0, MAX_HOLDERS)
}

function workerAt(place: string): Holder {
  return { kind: 'worker', name: 'worker', count: 1, file: place.replace(/:\d+$/, ''), place: basename(place) }
}

function holderOf({ type, callback, ownerCallbacks }: LoopHandle, names: Names): Holder {
  const madeBy = (kind: Holder['kind'], name: string, code: CodePointer | null = null): Holder => {
    return { kind, name, count: 1, file: code?.library ?? null, place: names(code)?.place ?? null }
  }
  if (callback && !isNodeLibrary(callback.library)) return madeBy('native-handle', `libuv ${type} handle`, callback)
  if (type !== 'async') return madeBy('node-handle', IN_WORDS[type] ?? type)
  const name = names(callback)?.function
  const owner = ownerOfCallback(name ?? '')
  const addonCode = ownerCallbacks.findLast(isInAddon)
  // A distribution's Node has no names for its inner functions. There, an addon's callback is the only sign.
  if (owner === 'thread-safe function' || (name === undefined && addonCode))
    return madeBy('thread-safe-function', 'thread-safe function', addonCode)
  if (owner === 'message port') return { ...madeBy('node-handle', owner), isMessagePort: true }
  return madeBy(owner === 'worker' ? 'worker' : 'node-handle', owner ?? 'async handle')
}

async function nameCode(pointers: CodePointer[]): Promise<Names> {
  const named = new Map<string, ReturnType<Names>>()
  for (const [library, own] of groupBy(pointers, (pointer) => pointer.library)) {
    const offsets = [...new Set(own.map(({ offset }) => offset))]
    const functions = (await inspectBinary(library, offsets))?.functions ?? []
    // In a shared library, an offset is also the address that its line table uses.
    const places = offsets.map((offset): Place => ({ address: '', code: true, library, lineAddress: offset }))
    const lines = await findSourceLines(isNodeLibrary(library) ? [] : places)
    for (const [index, offset] of offsets.entries()) {
      const [name, line] = [functions[index]?.[0], lines.get(places[index] as Place)]
      const where = name === undefined ? `+0x${offset.toString(16)}` : `!${name}`
      const source = line ? ` (${basename(line.file)}:${line.line})` : ''
      named.set(`${offset} ${library}`, { function: name, place: `${basename(library)}${where}${source}` })
    }
  }
  return (pointer) => named.get(`${pointer?.offset} ${pointer?.library}`)
}
