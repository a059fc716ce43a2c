// The client of `native/crates/warden`. A warden serves one cell at a time and is then reused, which spares the
// runner a fork of its own large process for every trial.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { closeSync, openSync } from 'node:fs'
import { constants } from 'node:os'
import { createInterface } from 'node:readline'
import { endingOf } from '../../model/ending.js'
import { HarnessError } from '../../model/errors.js'
import {
  type CellOutput,
  type CellProcesses,
  type HostEvent,
  joinOutput,
  KEPT_OUTPUT_BYTES,
  type Launch,
  type Launcher,
  type ThreadStack,
} from '../host.js'
import { inherited } from './inherited.js'
import type { Event, Request } from './warden-protocol.js'

interface WardenSession {
  listener: (event: HostEvent) => void
  /** Those who wait for an answer, in the order in which they asked. */
  awaitingPids: ((pids: number[]) => void)[]
  awaitingStacks: ((threads: ThreadStack[]) => void)[]
  result: { resolve(output: CellOutput): void; reject(error: Error): void }
}

/** Each at the place of its own number. `output` takes the place of stdout and stderr. */
function commandsDescriptors(output: number | null): (number | 'ignore')[] {
  const open = [0, 1, 2, ...inherited().descriptors]
  const all = Array.from({ length: Math.max(...open) + 1 }, (_, number) => (open.includes(number) ? number : 'ignore'))
  return output === null ? all : all.fill(output, 1, 3)
}

class Warden {
  /** Resolves when the warden has exited. */
  readonly gone: Promise<void>
  alive = true
  readonly #requests: NodeJS.WritableStream | undefined
  #session: WardenSession | null = null

  constructor(binary: string, attached: boolean, outputFile?: string) {
    const output = outputFile === undefined ? null : openSync(outputFile, 'a')
    // In a session of its own, so that Ctrl-C reaches only the runner, and a kill of the runner's group leaves the
    // warden to clean up. One for an attached cell leaves our session only once it has started the cell there.
    const stdio = ['pipe', 'pipe', 'pipe', ...(attached ? commandsDescriptors(output) : [])] as const
    // Not by execa, which takes longer to load than a trial takes to run.
    const child = spawn(binary, [], { detached: !attached, stdio: [...stdio] }) as ChildProcessWithoutNullStreams
    if (output !== null) closeSync(output)
    const ending = new Promise<string>((resolve) => {
      child.on('error', ({ message }) => resolve(message))
      child.on('close', (code, signal) => resolve(`It ended with ${signal ?? `exit code ${code}`}: ${binary}`))
    })
    let stderr = ''
    // A child that found no free descriptors has no streams.
    this.#requests = child.stdin?.on('error', () => {})
    child.stderr?.on('data', (text) => (stderr += text))
    if (child.stdout) createInterface({ input: child.stdout }).on('line', (line) => this.#receive(line))
    this.gone = ending.then((how) => {
      this.alive = false
      this.#end()?.reject(new HarnessError(`The cell's supervisor failed. ${how} ${stderr}`.trim()))
    })
  }

  start(launch: Launch, listener: WardenSession['listener']): CellProcesses {
    const awaitingPids: WardenSession['awaitingPids'] = []
    const awaitingStacks: WardenSession['awaitingStacks'] = []
    const done = new Promise<CellOutput>((resolve, reject) => {
      this.#session = { listener, awaitingPids, awaitingStacks, result: { resolve, reject } }
    })
    const session = this.#session
    const send = (request: Request): void => {
      if (this.#session === session) this.#requests?.write(`${JSON.stringify(request)}\n`)
    }
    const ask = <T>(request: Request, waiting: ((answer: T[]) => void)[]): Promise<T[]> => {
      send(request)
      return new Promise((resolve) => (this.#session === session ? waiting.push(resolve) : resolve([])))
    }
    send({
      op: 'start',
      ...launch,
      ...(launch.attached && { inherited: inherited() }),
      env: Object.entries(launch.env).map(([name, value]) => `${name}=${value}`.toWellFormed()),
      cwd: launch.cwd ?? process.cwd(),
      keepBytes: KEPT_OUTPUT_BYTES,
      trace: process.env.ISOMATRIX_TRACE !== 'off',
    })
    return {
      done,
      list: () => ask({ op: 'list' }, awaitingPids),
      snapshot: (jsThreads, scratch) => ask({ op: 'snapshot', jsThreads, scratch }, awaitingStacks),
      terminate: () => send({ op: 'terminate' }),
      kill: () => send({ op: 'kill' }),
      deliver: (signal) => send({ op: 'deliver', signal: signal && constants.signals[signal] }),
      release: () => send({ op: 'release' }),
    }
  }

  close(): Promise<void> {
    this.#requests?.end()
    return this.gone
  }

  #receive(line: string): void {
    // A warden that is killed may leave half a line.
    if (!line.endsWith('}')) return
    const message: Event = JSON.parse(line)
    const session = this.#session
    switch (message.event) {
      case 'processes':
        session?.awaitingPids.shift()?.(message.pids)
        break
      case 'stacks':
        session?.awaitingStacks.shift()?.(message.threads)
        break
      case 'refused':
        this.#end()?.reject(new HarnessError(`Could not start the cell: ${message.message}`))
        break
      case 'done':
        this.#end()?.resolve({ stdout: joinOutput(message.stdout), stderr: joinOutput(message.stderr) })
        break
      case 'exit':
        session?.listener({ ...message, ...endingOf(message.exitCode, message.signal) })
        break
      default:
        session?.listener(message)
    }
  }

  #end(): WardenSession['result'] | undefined {
    const session = this.#session
    this.#session = null
    for (const answer of [...(session?.awaitingPids ?? []), ...(session?.awaitingStacks ?? [])]) answer([])
    return session?.result
  }
}

export function createWardenHost(binary: string): Launcher {
  const all = new Set<Warden>()
  let idle: Warden[] = []
  return {
    start(launch, listener): CellProcesses {
      idle = idle.filter((warden) => warden.alive)
      const warden = launch.attached
        ? new Warden(binary, true, launch.outputFile)
        : (idle.pop() ?? new Warden(binary, false))
      if (!all.has(warden)) warden.gone.then(() => all.delete(warden))
      all.add(warden)
      const processes = warden.start(launch, listener)
      return {
        ...processes,
        done: processes.done.finally(() => (launch.attached ? warden.close() : idle.push(warden))),
      }
    },
    async close(): Promise<void> {
      await Promise.all([...all].map((warden) => warden.close()))
    },
  }
}
