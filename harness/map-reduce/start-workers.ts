import { fork } from 'node:child_process'
import type { EventEmitter } from 'node:events'
import { closeSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Worker } from 'node:worker_threads'
import { binaryPlatform, distFile, nativeFile } from '../host/paths.js'
import { SYSTEM } from '../host/system.js'
import { HarnessError, messageOf } from '../model/errors.js'
import {
  arraysOver,
  mapRegions,
  type Region,
  type SegmentAddon,
  type WorkerMemory,
  type WorkerRequest,
} from './protocol.js'
import type { SharedArrays } from './types.js'

/** A thread or process that runs worker.ts. */
export interface Member {
  /** Emits `message`. */
  events: EventEmitter
  /** Null after exit code 0; else how it ended, such as `died of SIGSEGV`. */
  ended: Promise<string | null>
  send(request: WorkerRequest | 'stop'): void
  /** Whether it keeps this process alive. */
  hold(held: boolean): void
  kill(): void
}

/** Shared memory, and workers that can reach it. */
interface Workers {
  arrays: SharedArrays
  memory: WorkerMemory
  members: Member[]
}

const WORKER = distFile('map-reduce/worker.cjs')
export const ADDON = 'map-reduce.node'

export const START_WORKERS = { threads: startThreads, processes: startProcesses }

export function whyNoAddon(): string | null {
  if (nativeFile(ADDON) !== null) return null
  return `${ADDON} is not built for ${binaryPlatform()}; \`npm run setup\` in a checkout builds it`
}

export function whyNoProcesses(): string | null {
  return SYSTEM.sharesMappings ? whyNoAddon() : 'shared mappings need Linux'
}

function startThreads(regions: Region[], count: number): Workers {
  const arrays = arraysOver(regions, ({ bytes }) => new SharedArrayBuffer(bytes))
  return { arrays, memory: { arrays }, members: startAll(count, startThread) }
}

function startProcesses(regions: Region[], count: number): Workers {
  const reason = whyNoProcesses()
  if (reason !== null) throw new HarnessError(`mapReduce cannot use processes here: ${reason}. Use mode: 'threads'.`)
  const file = nativeFile(ADDON) as string
  const addon: SegmentAddon = createRequire(import.meta.url)(file)
  const segment = addon.createSegment(Math.max(0, ...regions.map(({ offset, bytes }) => offset + bytes)))
  try {
    return {
      arrays: mapRegions(addon, segment, regions),
      memory: { addon: file, regions, parent: process.pid },
      members: startAll(count, () => startProcess(segment)),
    }
  } finally {
    closeSync(segment)
  }
}

function startAll(count: number, start: () => Member): Member[] {
  const members: Member[] = []
  try {
    while (members.length < count) members.push(start())
    return members
  } catch (error) {
    for (const member of members) member.kill()
    throw new HarnessError(`mapReduce could not start worker ${members.length}: ${messageOf(error)}`, { cause: error })
  }
}

function startThread(): Member {
  const thread = new Worker(WORKER, { execArgv: [] })
  return {
    events: thread,
    ended: new Promise((resolve) => {
      thread.on('error', (error) => resolve(`died of an uncaught error (${messageOf(error)})`))
      thread.on('exit', (code) => resolve(describeExit(code, null)))
    }),
    send: (request) => thread.postMessage(request),
    hold: (held) => (held ? thread.ref() : thread.unref()),
    kill: () => void thread.terminate(),
  }
}

function startProcess(segment: number): Member {
  const stdio = ['ignore', 'inherit', 'inherit', 'ipc', segment] as const
  const child = fork(WORKER, { execArgv: [], serialization: 'advanced', stdio: [...stdio] })
  return {
    events: child,
    ended: new Promise((resolve) => {
      child.on('error', (error) => resolve(`could not be started (${error.message})`))
      child.on('exit', (code, signal) => resolve(describeExit(code, signal)))
    }),
    // A write fails only if the worker is gone, and `ended` says why.
    send: (request) => void child.send?.(request, () => {}),
    hold: (held) => {
      for (const handle of [child, child.channel]) handle?.[held ? 'ref' : 'unref']()
    },
    kill: () => void child.kill('SIGKILL'),
  }
}

function describeExit(code: number | null, signal: string | null): string | null {
  if (signal !== null) return `died of ${signal}`
  return code === 0 ? null : `exited with code ${code}`
}
