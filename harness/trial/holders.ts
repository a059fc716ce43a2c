// Says what each of the handles that keep an idle thread alive is, and whose code made it.
import { basename } from 'node:path'
import { findSourceLines, inspectBinary } from '../host/elf.js'
import type { Place } from '../host/host.js'
import type { CodePointer, Endpoint, Inspector, LoopHandle } from '../host/inspector.js'
import { isInAddon, isNodeLibrary, ownerOfCallback } from '../host/runtime/node-symbols.js'
import { lineOf } from '../installed/makers.js'
import { groupBy } from '../model/collections.js'
import type { Holder } from '../model/stack.js'
import { LASTING_MS } from '../verdict/held-loop.js'
import { ownLineOf } from '../verdict/native-source.js'
import type { Opened, ProcessFacts } from '../verdict/process-facts.js'

type CodeNamer = (pointer: CodePointer | null) => { function: string | undefined; place: string } | undefined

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

const ENDPOINTS: Record<Endpoint['role'], string> = {
  server: 'server',
  connection: 'connection',
  udp: 'UDP socket',
  input: 'its standard input',
}

/** Reads the event loop of each thread in `waits` that is idle in one. */
export function noteLoops(inspector: Inspector, { waits, loops, requests }: ProcessFacts): void {
  loops.clear()
  requests.clear()
  for (const wait of waits) {
    const loop = inspector.loopOf(wait)
    loops.set(wait.tid, loop.handles)
    if (loop.requests > 0) requests.set(wait.tid, loop.requests)
  }
}

/** By thread id. They are looked up once, and kept in the facts. */
export async function describeHolders(facts: ProcessFacts): Promise<Map<number, Holder[]>> {
  if (facts.holders) return facts.holders
  const { loops, ownWorkers } = facts
  const pointers = [...loops.values()].flat().flatMap(({ callback, ownerCallbacks }) => [callback, ...ownerCallbacks])
  const names = await nameCode(pointers.filter((pointer) => pointer !== null))
  facts.holders = new Map(
    [...loops].map(([tid, handles]) => {
      const workers = [...ownWorkers.values()].filter(({ parent }) => parent === tid).map(({ callers }) => callers)
      const opened = facts.opened.filter((one) => one.tid === tid)
      return [tid, holdersOf(handles, workers, opened, names)]
    }),
  )
  return facts.holders
}

function holdersOf(handles: LoopHandle[], workers: string[][], opened: Opened[], names: CodeNamer): Holder[] {
  const each = handles.map((handle) => ({ handle, holder: holderOf(handle, names) }))
  // Node holds the loop for a worker through its message ports, and through one handle that all workers share.
  const others = each.filter(
    ({ handle, holder }) => handle.type !== 'async' || !['worker', 'node-handle'].includes(holder.kind),
  )
  const hasWorkers = workers.length > 0 && each.some((one) => !others.includes(one) && !one.holder.isMessagePort)
  const holders = [
    ...(hasWorkers ? workers.map((callers): Holder => ({ ...WORKER, ...madeAt(callers) })) : []),
    ...(hasWorkers ? others : each).flatMap(({ handle, holder }) => withMakers(holder, handle, opened)),
  ]
  return [...groupBy(holders, ({ callers, ...holder }) => JSON.stringify(holder)).values()]
    .map((same) => ({ ...same[0], count: same.length }))
    .slice(0, MAX_HOLDERS)
}

const WORKER: Holder = { kind: 'worker', name: 'worker', count: 1, file: null, place: null }

function madeAt(callers: string[] = []): Partial<Holder> {
  if (callers[0] === undefined) return {}
  const { file, line } = lineOf(callers[0])
  return { file, place: `${basename(file)}:${line}`, callers }
}

/** Node has one handle for all the timers of a thread. */
function withMakers(holder: Holder, { type, endpoint }: LoopHandle, opened: Opened[]): Holder[] {
  if (holder.kind !== 'node-handle') return [holder]
  if (type === 'timer') {
    const timers = opened.filter(({ key }) => key.startsWith('timer '))
    if (timers.length === 0) return [{ ...holder, role: 'timer' }]
    return timers.map(({ callers, endsInMs }) => ({
      ...{ ...holder, role: 'timer', ...madeAt(callers) },
      ...(endsInMs > LASTING_MS && { isLasting: true }),
    }))
  }
  if (holder.isMessagePort) {
    // Ports cannot be told apart from outside, so a line is given only if they all have the same.
    const ports = opened.filter(({ key }) => key.startsWith('port '))
    return [
      {
        ...holder,
        ...madeAt(ports.every(({ callers }) => callers[0] === ports[0]?.callers[0]) ? ports[0]?.callers : []),
      },
    ]
  }
  if (type.startsWith('fs_')) return [{ ...holder, role: 'watcher' }]
  if (type === 'tty') return [{ ...holder, role: 'input', name: 'input from the terminal' }]
  if (endpoint === undefined) return [type === 'process' || type === 'pipe' ? { ...holder, role: 'child' } : holder]
  const { role, local, remote } = endpoint
  const address = remote ? `to port ${remote}` : local && (/^\d+$/.test(local) ? `on port ${local}` : `on ${local}`)
  const maker = opened.find(({ key }) => key === `${role === 'udp' ? role : 'socket'} ${local}`)
  return [{ ...holder, role, name: ENDPOINTS[role], ...(address && { address }), ...madeAt(maker?.callers) }]
}

function holderOf({ type, callback, ownerCallbacks }: LoopHandle, names: CodeNamer): Holder {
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

async function nameCode(pointers: CodePointer[]): Promise<CodeNamer> {
  const named = new Map<string, ReturnType<CodeNamer>>()
  for (const [library, own] of groupBy(pointers, (pointer) => pointer.library)) {
    const offsets = [...new Set(own.map(({ offset }) => offset))]
    const functions = (await inspectBinary(library, offsets))?.functions ?? []
    // In a shared library, an offset is also the address that its line table uses.
    const places = offsets.map((offset): Place => ({ address: '', code: true, library, lineAddress: offset }))
    const lines = await findSourceLines(isNodeLibrary(library) ? [] : places)
    for (const [index, offset] of offsets.entries()) {
      const [name, line] = [functions[index]?.[0], lines.get(places[index] as Place)]
      const where = name === undefined ? `+0x${offset.toString(16)}` : `!${name}`
      const source = line ? ` (${ownLineOf(line).source})` : ''
      named.set(`${offset} ${library}`, { function: name, place: `${basename(library)}${where}${source}` })
    }
  }
  return (pointer) => named.get(`${pointer?.offset} ${pointer?.library}`)
}
