// Turns the warden's raw stacks into the result's.

import { SourceMap } from 'node:module'
import { basename } from 'node:path'
import { fileURLToPath } from 'node:url'
import { PRELOAD_NAME } from '../cell/command/protocol.js'
import { findSourceLines, inspectBinary } from '../host/elf.js'
import type { Crash, Place, ThreadStack } from '../host/host.js'
import { orElse } from '../host/or-else.js'
import { distFile } from '../host/paths.js'
import { isWatcher } from '../host/watcher.js'
import type { NativeFrame, Stack } from '../model/stack.js'
import { abortMessageIn } from '../verdict/abort-message.js'
import { workOf } from '../verdict/async-work.js'
import { isRuntimeLibrary } from '../verdict/frames.js'
import { ownLineOf } from '../verdict/native-source.js'
import type { Observations } from '../verdict/observations.js'
import { describeHolders } from './holders.js'
import type { Bundle } from './prepare/source.js'
import { createFrameMapper } from './source-maps.js'

type OwnLine = ReturnType<typeof ownLineOf>

export async function describeStacks(seen: Observations, bundle: Bundle | null): Promise<Stack[]> {
  const crashes = await Promise.all(seen.crashes.map((crash) => traceUnloaded(seen, crash)))
  const blamed = new Set([...seen.working(), ...seen.leaving()].map((one) => one.tid))
  // The threads at fault, then threads in an addon, such as its pool's, then Node's own.
  const rank = ({ tid, frames }: ThreadStack): number =>
    blamed.has(tid) ? 0 : frames.some(({ library }) => library?.endsWith('.node')) ? 1 : 2
  const hung = seen.stacks.toSorted((a, b) => rank(a) - rank(b))
  const lines = await sourceLines([...crashes, ...hung].flatMap(({ frames }) => frames))
  const holders = await describeHolders(seen)

  const describe = ({ pid, tid, name, frames: all, js }: ThreadStack): Stack => {
    const frames = all.filter(({ library }) => !isWatcher(library))
    const threadId = seen.threads.findLast((thread) => thread.tid === tid)?.threadId
    const who = threadId === undefined ? seen.occupants.get(tid)?.who : threadId || null
    const wait = seen.waits.find((one) => one.tid === tid)
    const nativeFrames = frames.map((frame) => nativeFrame(frame, lines.get(frame)))
    const work = workOf(tid, nativeFrames, seen.asyncCalls.get(pid) ?? [])
    // The recorder writes JSON. Without it, the runtime prints its own text.
    const calling = js?.startsWith('[')
      ? createFrameMapper()(orElse([], () => JSON.parse(js)))
      : seen.adapter.jsFramesIn(js ?? '')
    return {
      pid,
      thread: who === undefined ? name : who === null ? 'main' : `worker ${who}`,
      ...(who !== undefined && { worker: who }),
      state: wait?.description ?? 'unknown',
      ...(wait && { activity: wait.kind }),
      frames: frames.map((frame) => formatFrame(frame, lines.get(frame))),
      nativeFrames,
      jsFrames: jsFrames(calling, bundle),
      fault: null,
      ...(work && { work: { ...work, jsFrames: jsFrames(work.jsFrames, bundle) } }),
      ...(holders.get(tid)?.length && { holders: holders.get(tid) ?? [] }),
      ...(seen.requests.has(tid) && { requests: seen.requests.get(tid) as number }),
      ...(wait?.isStill && { isStill: true }),
    }
  }
  const describeCrash = (crash: Crash): Stack => {
    const { address, stackOverflow, printed, instruction } = crash
    const fault = address && {
      address: address.address,
      library: address.library ?? null,
      unloaded: 'unloaded' in address,
      stackOverflow,
    }
    const { activity: _, ...stack } = describe(crash)
    const message = abortMessageIn(printed ?? '')
    const isSender = stack.nativeFrames.slice(0, 2).some((frame) => /^(__|uv_)?kill$/.test(frame.function ?? ''))
    return {
      ...stack,
      state: 'crashed',
      fault,
      ...(crash.wasSent && !isSender && { isBystander: true }),
      ...(message && { message }),
      ...(instruction && { instruction }),
    }
  }
  return [...crashes.map(describeCrash), ...hung.map(describe)]
}

export async function describeFrames(places: Place[]): Promise<Required<Pick<Stack, 'frames' | 'nativeFrames'>>> {
  const lines = await sourceLines(places)
  return {
    frames: places.map((place) => formatFrame(place, lines.get(place))),
    nativeFrames: places.map((place) => nativeFrame(place, lines.get(place))),
  }
}

/** Gives frames their `file:line`. Node's own line table is large, and its frames are not the ones to fix. */
async function sourceLines(frames: Place[]): Promise<Map<Place, OwnLine>> {
  const found = await findSourceLines(frames.filter(({ library = '' }) => !isRuntimeLibrary(library)))
  return new Map([...found].map(([frame, line]) => [frame, ownLineOf(line)]))
}

/** Finds the library and function for each address of a crash that lies in a library which has been unloaded. */
async function traceUnloaded(seen: Observations, crash: Crash): Promise<Crash> {
  const libraries = seen.mapped.filter(({ pid }) => pid === crash.pid).flatMap(({ libraries }) => libraries)
  const trace = async (place: Place): Promise<Place & { unloaded?: true }> => {
    const address = Number(place.address)
    const former =
      place.library || place.code ? undefined : libraries.findLast(([start, end]) => start <= address && address < end)
    if (!former) return place
    const [start, , library] = former
    const named = (await inspectBinary(library, [address - start]))?.functions[0]
    return { ...place, library, offset: address - start, unloaded: true, ...(named && { function: named }) }
  }
  return {
    ...crash,
    address: crash.address && (await trace(crash.address)),
    frames: await Promise.all(crash.frames.map(trace)),
  }
}

function nativeFrame(place: Place, line: OwnLine | undefined): NativeFrame {
  return {
    library: place.library ?? null,
    function: place.function?.[0] ?? null,
    offset: place.offset ?? null,
    source: null,
    ...line,
    unloaded: 'unloaded' in place,
  }
}

function formatFrame(place: Place, line: OwnLine | undefined): string {
  if (!place.library) return place.code ? `${place.address} (generated code)` : place.address
  const where = place.function
    ? `!${place.function[0]}+0x${place.function[1].toString(16)}`
    : `+0x${place.offset?.toString(16)}`
  return `${basename(place.library)}${where}${'unloaded' in place ? ' (unloaded)' : ''}${line ? ` (${line.source}${line.dependency ? `, in the crate ${line.dependency}` : ''})` : ''}`
}

/** Drops the harness's own frames, and maps those in a bundle to their sources. */
function jsFrames(all: string[], bundle: Bundle | null): string[] {
  const frames = all.filter((frame) => !frame.includes(distFile('cell/')) && !frame.includes(PRELOAD_NAME))
  const encoded = bundle?.code.match(/sourceMappingURL=data:application\/json;base64,(.*)\s*$/)?.[1]
  if (!bundle || !encoded || frames.length === 0) return frames
  const map = new SourceMap(JSON.parse(Buffer.from(encoded, 'base64').toString()))
  return frames.map((frame) =>
    frame.replace(new RegExp(`[^ (]*/${bundle.name}:(\\d+):(\\d+)`), (position, line, column) => {
      const entry = map.findEntry(line - 1, column - 1)
      if (!('originalSource' in entry)) return position
      return `${fileURLToPath(new URL(entry.originalSource, 'file:///'))}:${entry.originalLine + 1}:${entry.originalColumn + 1}`
    }),
  )
}
