// The keeper is a program that starts the cells where there is no warden. Its input closes when the runner ends, however
// that happens, and it then ends them. So a cell needs no timer or handler of its own to notice.
import { rmSync } from 'node:fs'
import { dirname, isAbsolute } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../model/errors.js'
import { SYSTEM } from '../system.js'
import { endTree, markedProcesses } from '../windows.js'
import { startCell } from './cell.js'
import type { KeeperAnswer, KeeperRequest } from './protocol.js'
import { ProcessTree, send } from './tree.js'

/** A process in an uninterruptible wait outlives even SIGKILL. */
const PATIENCE_MS = 30_000

interface KeptCell {
  folder: string | null
  terminate(): void
  kill(): void
  ended(): Promise<unknown>
}

const cells = new Map<number, KeptCell>()
const answer = (message: KeeperAnswer): void => void process.stdout.write(`${JSON.stringify(message)}\n`)

function serve(request: KeeperRequest): void {
  const { id } = request
  if (request.type === 'start') {
    const cell = startCell(request.launch, (event) => answer({ id, type: 'event', event }))
    const ended = cell.done.then(
      (output) => answer({ id, type: 'done', output }),
      (error) => answer({ id, type: 'failed', message: messageOf(error) }),
    )
    cells.set(id, { ...cell, folder: request.launch.folder, ended: () => ended })
  } else if (request.type === 'guard') {
    const tree = new ProcessTree(request.processes)
    const kill = (): void => {
      tree.signal('SIGKILL')
      if (request.notes !== null && isAbsolute(request.notes)) endMarked(dirname(request.notes))
    }
    cells.set(id, { folder: request.folder, terminate: kill, kill, ended: () => tree.ended() })
  } else if (request.type === 'forget') cells.delete(id)
  else cells.get(id)?.[request.type]()
}

/** On Windows the runner's own child dies with it, but what that child started through cmd.exe does not. */
function endMarked(folder: string): void {
  if (SYSTEM.hasSignals) return
  // Each step may end other processes too, so the list is made again before the next.
  const lives = (pid: number): boolean => markedProcesses(folder).includes(pid)
  for (const pid of markedProcesses(folder)) {
    if (lives(pid)) endTree(pid)
    if (lives(pid)) send(pid, 'SIGKILL')
  }
}

async function cleanUp(): Promise<void> {
  for (const cell of cells.values()) cell.kill()
  await Promise.allSettled(
    [...cells.values()].map(async ({ ended, folder }) => {
      await Promise.race([ended(), sleep(PATIENCE_MS)])
      if (folder !== null) rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
    }),
  )
  process.exit()
}

// An answer to a runner that has died fails, and the clean-up must still follow.
process.stdout.on('error', () => {})
process.on('SIGTERM', cleanUp)
createInterface({ input: process.stdin })
  .on('line', (line) => {
    // The runner may have been killed in the middle of a line.
    if (line.endsWith('\t')) serve(JSON.parse(line))
  })
  .on('close', cleanUp)
