// Runs one cell for the keeper. It knows the cell by its process group, or on Windows by its main process.
import type { Readable } from 'node:stream'
import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import pTimeout from 'p-timeout'
import { endingOf } from '../../model/ending.js'
import { HarnessError } from '../../model/errors.js'
import {
  type CellOutput,
  type CellProcesses,
  type HostEvent,
  joinOutput,
  KEPT_OUTPUT_BYTES,
  type Launch,
} from '../host.js'
import { SYSTEM } from '../system.js'
import { endTree } from '../windows.js'
import { send } from './tree.js'

/** A process that has left the group may hold the pipes for ever. */
const PIPE_PATIENCE_MS = 500

/** Lets a program see the name that it was called by. On Windows a `.cmd` file's program is really cmd.exe. */
export const ownName = (argv0: string): { argv0?: string } => (SYSTEM.hasSignals ? { argv0 } : {})

export function startCell(
  launch: Launch,
  listener: (event: HostEvent) => void,
): Pick<CellProcesses, 'done' | 'terminate' | 'kill'> {
  const [argv0 = '', ...rest] = launch.argv
  const { program = argv0, env, cwd = process.cwd() } = launch
  /** Set while there is something to end. */
  let leader: number | undefined
  const signalAll = (signal: NodeJS.Signals): boolean => {
    if (leader === undefined) return false
    if (SYSTEM.hasSignals) return send(-leader, signal)
    endTree(leader)
    send(leader, 'SIGKILL')
    return false
  }

  async function run(): Promise<CellOutput> {
    // A detached process has no console on Windows, and each program that it started would open a window.
    const options = { env, cwd, extendEnv: false, detached: SYSTEM.hasSignals, cleanup: false, reject: false }
    const child = execa(program, rest, { ...options, ...ownName(argv0), buffer: false, stdin: 'ignore' })
    const { pid } = child
    if (pid === undefined) throw new HarnessError(`Could not start the cell: ${(await child).shortMessage}`)
    leader = pid
    const [stdout, stderr] = [keepEnds(child.stdout), keepEnds(child.stderr)]
    listener({ event: 'started', pid, traced: false, fixedAddresses: false })
    await new Promise((resolve) =>
      child.once('exit', (exitCode, signal) =>
        resolve(listener({ event: 'exit', pid, ...endingOf(exitCode, signal), peakBytes: 0 })),
      ),
    )
    while (SYSTEM.hasSignals && send(-pid, 0) && SYSTEM.groupMembers(pid).length > 0) await sleep(20)
    leader = undefined
    const pipes = [child.stdout, child.stderr]
    await pTimeout(Promise.allSettled(pipes.map((pipe) => finished(pipe))), {
      milliseconds: PIPE_PATIENCE_MS,
      message: false,
    })
    for (const pipe of pipes) pipe.destroy()
    return { stdout: stdout(), stderr: stderr() }
  }

  return {
    done: run(),
    terminate: () => void (signalAll('SIGTERM') && signalAll('SIGCONT')),
    kill: () => void signalAll('SIGKILL'),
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
