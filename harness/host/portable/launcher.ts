// Starts cells where there is no warden, through one keeper. It takes no stacks.
import { createInterface } from 'node:readline'
import { execa } from 'execa'
import { NOTES_VARIABLE } from '../../cell/command/protocol.js'
import { HarnessError } from '../../model/errors.js'
import type { CellOutput, CellProcesses, HostEvent, Launch, Launcher } from '../host.js'
import { distFile } from '../paths.js'
import { SYSTEM } from '../system.js'
import { startAttached } from './attached.js'
import type { KeeperAnswer, KeeperRequest, KnownProcess } from './protocol.js'
import { send } from './tree.js'

class Keeper {
  /** Resolves when the keeper has exited. */
  readonly gone: Promise<void>
  alive = true
  readonly #requests: NodeJS.WritableStream
  readonly #listeners = new Map<number, (answer: KeeperAnswer | { type: 'lost'; message: string }) => void>()
  #lastId = 0

  constructor() {
    // Detached, so that neither Ctrl-C nor a kill of the runner's group or job reaches it.
    const child = execa(process.execPath, [distFile('keeper.js')], {
      env: { NODE_OPTIONS: '' },
      detached: true,
      cleanup: false,
      reject: false,
      buffer: { stdout: false },
    })
    this.#requests = child.stdin.on('error', () => {})
    createInterface({ input: child.stdout }).on('line', (line) => {
      const answer: KeeperAnswer = JSON.parse(line)
      this.#listeners.get(answer.id)?.(answer)
    })
    this.gone = child.then(({ shortMessage = '', stderr = '' }) => {
      this.alive = false
      const message = `The cell's supervisor failed. ${shortMessage} ${stderr}`.trim()
      for (const listener of this.#listeners.values()) listener({ type: 'lost', message })
    })
  }

  start(launch: Launch, listener: (event: HostEvent) => void): CellProcesses {
    const id = ++this.#lastId
    let leader: number | null = null
    const done = new Promise<CellOutput>((resolve, reject) => {
      this.#listeners.set(id, (answer) => {
        if (answer.type === 'event') {
          if (answer.event.event === 'started') leader = answer.event.pid
          return listener(answer.event)
        }
        if (answer.type === 'lost' && leader !== null && SYSTEM.hasSignals) send(-leader, 'SIGKILL')
        leader = null
        this.#listeners.delete(id)
        this.#ask({ id, type: 'forget' })
        return answer.type === 'done' ? resolve(answer.output) : reject(new HarnessError(answer.message))
      })
    })
    this.#ask({ id, type: 'start', launch: { ...launch, cwd: launch.cwd ?? process.cwd() } })
    return {
      done,
      list: async () => (leader === null ? [] : membersOf(leader)),
      snapshot: async () => [],
      terminate: () => this.#ask({ id, type: 'terminate' }),
      kill: () => this.#ask({ id, type: 'kill' }),
      deliver: () => {},
      release: () => {},
    }
  }

  /** The keeper has no terminal, so the runner starts such a command, and only tells the keeper of it. */
  startAttached(launch: Launch, listener: (event: HostEvent) => void): CellProcesses {
    const id = ++this.#lastId
    const { folder } = launch
    const notes = launch.env[NOTES_VARIABLE] ?? null
    const guard = (processes: KnownProcess[]): void => this.#ask({ id, type: 'guard', processes, folder, notes })
    const cell = startAttached(launch, listener, guard)
    return { ...cell, done: cell.done.finally(() => this.#ask({ id, type: 'forget' })) }
  }

  close(): Promise<void> {
    this.#requests.end()
    return this.gone
  }

  /** The tab marks a whole line. */
  #ask(request: KeeperRequest): void {
    if (this.#requests.writable) this.#requests.write(`${JSON.stringify(request)}\t\n`)
  }
}

const membersOf = (leader: number): number[] =>
  send(SYSTEM.hasSignals ? -leader : leader, 0) ? SYSTEM.groupMembers(leader) : []

export function createPortableLauncher(): Launcher {
  let keeper: Keeper | undefined
  return {
    start(launch, listener): CellProcesses {
      if (!keeper?.alive) keeper = new Keeper()
      return launch.attached ? keeper.startAttached(launch, listener) : keeper.start(launch, listener)
    },
    close: async () => keeper?.close(),
  }
}
