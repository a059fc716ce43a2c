// Starts cells where there is no warden. It knows a cell only by its process group, and takes no stacks.
import type { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import pTimeout from 'p-timeout'
import { endingOf } from '../model/ending.js'
import { HarnessError } from '../model/errors.js'
import {
  type CellOutput,
  type CellProcesses,
  type HostEvent,
  joinOutput,
  KEPT_OUTPUT_BYTES,
  type Launch,
  type Launcher,
} from './host.js'
import { startAttached } from './portable-attached.js'
import { SYSTEM } from './system.js'

/** A process that has left the group may hold the pipes for ever. */
const PIPE_PATIENCE_MS = 500

export function createPortableLauncher(): Launcher {
  return {
    start: (launch, listener) => (launch.attached ? startAttached : start)(launch, listener),
    close: async () => {},
  }
}

function start(
  { argv: [argv0 = '', ...rest], program = argv0, env, cwd = process.cwd() }: Launch,
  listener: (event: HostEvent) => void,
): CellProcesses {
  const child = execa(program, rest, {
    argv0,
    env,
    cwd,
    extendEnv: false,
    detached: true,
    reject: false,
    buffer: false,
    stdin: 'ignore',
  })
  const { pid } = child
  let over = pid === undefined
  const signalGroup = (signal: NodeJS.Signals | 0): boolean => {
    try {
      return !over && process.kill(SYSTEM.hasSignals ? -Number(pid) : Number(pid), signal)
    } catch {
      return false
    }
  }
  const list = async (): Promise<number[]> => {
    if (!signalGroup(0)) return []
    return SYSTEM.groupMembers(Number(pid))
  }

  async function watch(): Promise<CellOutput> {
    if (pid === undefined) throw new HarnessError(`Could not start the cell: ${(await child).shortMessage}`)
    const [stdout, stderr] = [keepEnds(child.stdout), keepEnds(child.stderr)]
    listener({ event: 'started', pid, traced: false, fixedAddresses: false })
    await new Promise((resolve) =>
      child.once('exit', (exitCode, signal) =>
        resolve(listener({ event: 'exit', pid, ...endingOf(exitCode, signal), peakBytes: 0 })),
      ),
    )
    while ((await list()).length > 0) await sleep(20)
    over = true
    const pipes = [child.stdout, child.stderr]
    await pTimeout(Promise.allSettled(pipes.map((pipe) => finished(pipe))), {
      milliseconds: PIPE_PATIENCE_MS,
      message: false,
    })
    for (const pipe of pipes) pipe.destroy()
    return { stdout: stdout(), stderr: stderr() }
  }

  return {
    done: watch(),
    list,
    snapshot: async () => [],
    terminate: () => void (signalGroup('SIGTERM') && signalGroup('SIGCONT')),
    kill: () => void signalGroup('SIGKILL'),
    deliver: () => {},
    release: () => {},
  }
}

function keepEnds(stream: Readable): () => string {
  let [head, tail] = [Buffer.alloc(0), Buffer.alloc(0)]
  let total = 0
  stream.on('data', (chunk: Buffer) => {
    total += chunk.length
    const room = KEPT_OUTPUT_BYTES - head.length
    if (room > 0) head = Buffer.concat([head, chunk.subarray(0, room)])
    tail = Buffer.concat([tail, chunk.subarray(room)]).subarray(-KEPT_OUTPUT_BYTES)
  })
  return () => {
    const cut = total - head.length - tail.length
    return cut === 0
      ? Buffer.concat([head, tail]).toString()
      : joinOutput({ head: String(head), cut, tail: String(tail) })
  }
}
