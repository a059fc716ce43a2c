// Who made each async call of an addon, from the record that the watcher's recorder keeps for each process.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { NOTES_VARIABLE } from '../cell/command/protocol.js'
import { RECORDER_VARIABLE } from '../cell/watcher.js'
import { whyNotHere, whyUnusable } from '../host/binaries.js'
import type { Launch } from '../host/host.js'
import { orElse } from '../host/or-else.js'
import { WATCHER_NAME, watcherFile } from '../host/watcher.js'
import type { Limits } from '../model/cell.js'
import type { AsyncCall } from '../model/stack.js'
import type { CallRecord } from '../model/watcher-protocol.js'
import { withAdditions } from './instruments/additions.js'
import { createFrameMapper } from './source-maps.js'

/** The layout of `Table` in the watcher's `recorder/file.rs`. */
const THREADS = 256
const ORIGINS = 4096
const TABLE_BYTES = 8 * THREADS + 4 * ORIGINS

/** Its frames are there only because `--stress` follows calls through it. */
const ASYNC_HOOKS = 'node:internal/async_hooks:'

let isUsable: boolean | undefined

/** Has a launch keep what a crash's report needs: its async calls, its last message and its JavaScript stack. */
export function withRecording(launch: Launch, folder: string, { coreDumps }: Limits): Launch {
  if (launch.env[NOTES_VARIABLE] === 'off') return launch
  // Taking a JavaScript stack changes the memory that a core dump would show.
  const traced = coreDumps ? launch : { ...launch, crashScratch: join(folder, 'stack') }
  isUsable ??= (whyNotHere() ?? whyUnusable(WATCHER_NAME)) === null
  // ThreadSanitizer cannot see the recorder's locks, and would report races in it.
  const value = isUsable && !launch.env.TSAN_OPTIONS ? JSON.stringify([watcherFile(), folder]) : ''
  return { ...traced, ...withAdditions(traced, [{ variable: RECORDER_VARIABLE, value }]) }
}

/** A process's async calls, as they stand or as they stood when it ended. Those from one place are one entry. */
export function readAsyncCalls(folder: string, pid: number): AsyncCall[] {
  const bytes = orElse(null, () => readFileSync(join(folder, `calls-${pid}`)))
  if (bytes === null || bytes.length < TABLE_BYTES) return []
  const word = (index: number): number => bytes.readInt32LE(4 * index)
  const threads = Array.from({ length: THREADS }, (_, row) => ({ tid: word(2 * row), origin: word(2 * row + 1) }))
  const lines = bytes.subarray(TABLE_BYTES).toString().split('\n')
  const records = lines.flatMap((line): CallRecord[] => orElse([], () => [JSON.parse(line)]))
  const describe = createFrameMapper()
  const callers = new Map(records.flatMap((one) => (one.type === 'caller' ? [[one.number, describe(one.frames)]] : [])))
  return records
    .filter((one) => one.type === 'origin')
    .map(({ number, kind, place, caller }) => ({
      origin: number,
      kind,
      binary: place.library,
      jsFrames: (callers.get(caller ?? -1) ?? []).filter((frame) => !frame.includes(ASYNC_HOOKS)),
      inFlight: word(2 * THREADS + number),
      runningOn: threads.filter(({ origin }) => origin === number).map(({ tid }) => tid),
    }))
}
