// The result channel is a file that every thread of the cell appends to, synchronously. A report therefore survives
// a crash an instant later, needs no running event loop, and never blocks on a reader.
import { cutTo } from '../model/quantities.js'
import { CHANNELS_HAVE_INODES } from './platform.js'
import {
  type CellSpec,
  CHANNEL_FILE,
  type ErrorFacts,
  monotonicNow,
  type Report,
  valuesFile,
  type Who,
} from './protocol.js'
import { ON_NODE } from './runtime.js'

// Taken now, in case the workload patches `fs`.
const { closeSync, fstatSync, openSync, writeSync } = process.getBuiltinModule('node:fs')
const { sep } = process.getBuiltinModule('node:path')
const { stringify } = JSON
const MAX_TEXT = 8192

let spec: CellSpec
let descriptor: number | undefined
let valuesDescriptor: number | undefined
let self: Who = null

export function openChannel(cellSpec: CellSpec): void {
  spec = cellSpec
}

export function speakAs(who: Who): void {
  self = who
  if (spec.keepValues === 'never') return
  // Opened before the workload runs, so that one which uses up every descriptor meets the error itself.
  try {
    if (valuesDescriptor !== undefined) closeSync(valuesDescriptor)
    valuesDescriptor = openSync(`${spec.folder}/${valuesFile(who)}`, 'a')
  } catch (error) {
    giveUp(error)
  }
}

/** For the end of a worker thread, if its runtime does not close the thread's files. They would look like a leak. */
export function closeChannel(): void {
  for (const file of [descriptor, valuesDescriptor]) if (file !== undefined) closeSync(file)
  descriptor = valuesDescriptor = undefined
}

/** The open values file of whoever this thread speaks as. */
export const ownValuesFile = (): number => valuesDescriptor as number

export function report(message: Report, who: Who = self): void {
  try {
    descriptor ??= openSync(`${spec.folder}/${CHANNEL_FILE}`, 'a')
    writeWhole(descriptor, Buffer.from(`${spec.token}${stringify({ ...message, who, at: monotonicNow() })}\n`))
  } catch (error) {
    giveUp(error)
  }
}

export function writeWhole(file: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) written += writeSync(file, bytes, written)
}

/** Ends a cell that can no longer report. The token on stderr tells the supervisor that this was the harness. */
export function giveUp(error: unknown): never {
  try {
    writeSync(2, `\n${spec.token} ${describeError(error).message}\n`)
  } finally {
    process.kill(process.pid, 'SIGKILL')
  }
  throw error
}

/** Declares descriptors as the harness's own. */
export function reportChannels(descriptors: (number | undefined)[]): void {
  // Only the search for deadlocks needs them, and only Node is searched.
  if (!CHANNELS_HAVE_INODES || !ON_NODE) return
  const open = descriptors.filter((file): file is number => file !== undefined && file >= 0)
  // Node keeps the last plain stat in a buffer that `realpathSync` reads too. If that shows a pipe or a socket,
  // `require` stops following symbolic links. A stat in bigints has a buffer of its own.
  report({ type: 'channels', inodes: open.map((file) => Number(fstatSync(file, { bigint: true }).ino)) })
}

export function describeError(thrown: unknown): ErrorFacts {
  const text = (value: unknown): string | null => (typeof value === 'string' ? cutTo(MAX_TEXT, value) : null)
  try {
    const { name, message, stack, code } = Object(thrown)
    const summary =
      typeof message === 'string'
        ? `${name ?? 'Error'}: ${message}`
        : process.getBuiltinModule('node:util').inspect(thrown)
    return {
      message: cutTo(MAX_TEXT, summary),
      stack: text(typeof stack === 'string' && withoutHarness(stack)),
      code: text(code),
    }
  } catch {
    return { message: 'a value that cannot be shown', stack: null, code: null }
  }
}

/** Drops the frames in the cell's own files, the pool's included, and those of Node that only led to them. */
function withoutHarness(stack: string): string {
  const isOurs = (line: string): boolean => /^\s+at /.test(line) && line.includes(`${__dirname}${sep}`)
  const lines = stack.split('\n')
  const outermost = lines.findLastIndex(isOurs)
  const ledToUs = (line: string, index: number): boolean =>
    outermost >= 0 && index > outermost && /^\s+at (.* \(|async )?node:/.test(line)
  return lines.filter((line, index) => !isOurs(line) && !ledToUs(line, index)).join('\n')
}
