// What the runner and its keeper say to each other, as one line of JSON for each message.
import type { CellOutput, HostEvent, Launch } from '../host.js'

/** A process, and what tells it from a later one with the same pid. */
export interface KnownProcess {
  pid: number
  birth: string | null
}

export type KeeperRequest = { id: number } & (
  | { type: 'start'; launch: Launch }
  | { type: 'terminate' | 'kill' }
  /** The runner has started a command itself. The keeper is to end it only if the runner dies. */
  | { type: 'guard'; processes: KnownProcess[]; folder: string | null; notes: string | null }
  | { type: 'forget' }
)

export type KeeperAnswer = { id: number } & (
  | { type: 'event'; event: HostEvent }
  | { type: 'done'; output: CellOutput }
  | { type: 'failed'; message: string }
)
