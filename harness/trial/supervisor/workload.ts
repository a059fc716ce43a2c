import { closeSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'
import { CHANNEL_FILE, type Message } from '../../cell/protocol.js'
import type { Host } from '../../host/host.js'
import type { RuntimeAdapter } from '../../host/runtime/adapter.js'
import { cutTo } from '../../model/quantities.js'
import { Observations } from '../../verdict/observations.js'
import { type Supervision, supervise } from './supervise.js'

const MAX_BYTES = 64 * 2 ** 20
const MAX_LINE = 2 ** 20
const NEWLINE = 10
const chunk = Buffer.allocUnsafe(2 ** 16)

/** Creates a trial's result channel, and reads it as it grows. */
export class ChannelReader {
  /** Set, for good, once the channel holds something that the harness did not write. */
  damage: string | null = null
  readonly #file: number
  readonly #token: string
  #position = 0
  #partial: Buffer = Buffer.alloc(0)

  constructor(folder: string, token: string) {
    this.#file = openSync(join(folder, CHANNEL_FILE), 'wx+')
    this.#token = token
  }

  /** The messages that have arrived since the last call. */
  read(): Message[] {
    const messages: Message[] = []
    while (this.damage === null) {
      const length = readSync(this.#file, chunk, 0, chunk.length, this.#position)
      if (length === 0) break
      this.#position += length
      const bytes = Buffer.concat([this.#partial, chunk.subarray(0, length)])
      const end = bytes.lastIndexOf(NEWLINE) + 1
      for (const line of bytes.toString('utf8', 0, end).split('\n').slice(0, -1)) this.#parse(line, messages)
      this.#partial = bytes.subarray(end)
      // A line is unfinished while it is being written, or if its writer was killed.
      const start = this.#partial.toString('latin1', 0, this.#token.length)
      if (!this.#token.startsWith(start) || this.#partial.length > MAX_LINE) this.#blame(start)
      if (this.#position > MAX_BYTES)
        this.damage ??= `The cell reported more than ${MAX_BYTES / 2 ** 20} MiB. Make fewer calls, or record fewer metrics.`
    }
    return messages
  }

  close(): void {
    closeSync(this.#file)
  }

  #parse(line: string, messages: Message[]): void {
    // When a process dies, the kernel may cut short the write of one of its threads; the next line then follows on.
    const start = line.lastIndexOf(`${this.#token}{"type":`)
    try {
      if (start < 0 || !line.startsWith(this.#token[0] as string)) this.#blame(line)
      else messages.push(JSON.parse(line.slice(start + this.#token.length)))
    } catch {
      this.#blame(line)
    }
  }

  #blame(text: string): void {
    this.damage ??= `The workload wrote ${JSON.stringify(cutTo(40, text))} to the harness's result channel, a descriptor that it does not own. Look for a write after close.`
  }
}

interface WorkloadSupervision extends Supervision {
  adapter: RuntimeAdapter
  /** Begins each line that the harness's own code writes from inside the cell. */
  token: string
}

/** Supervises a workload, whose processes also report their calls over a channel. */
export async function superviseWorkload(host: Host, supervision: WorkloadSupervision): Promise<Observations> {
  const { adapter, token } = supervision
  const seen = new Observations(adapter)
  const channel = new ChannelReader(supervision.folder, token)
  const update = (): void => {
    for (const message of channel.read()) seen.add(message)
    if (channel.damage) seen.stop = { reason: 'damaged', message: channel.damage }
  }
  try {
    await supervise(host, supervision, seen, { progress: seen, update })
  } finally {
    channel.close()
  }
  const complaint = new RegExp(`^${token} (.*)$`, 'm').exec(seen.stderr)
  if (complaint) seen.harnessErrors.push(`The cell could not write its results: ${complaint[1]}`)
  return seen
}
