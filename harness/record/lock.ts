import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { orElse } from '../host/or-else.js'
import { SYSTEM } from '../host/system.js'
import { codeOf, UsageError } from '../model/errors.js'
import { LOCK_FILE } from './layout.js'

interface LockOwner {
  host: string
  pid: number
  /** Tells the process from a later one with the same pid. */
  birth: string | null
}

/** Marks a run folder as being written by this process. A mark left by a runner that was killed is taken over. */
export function lock(folder: string): void {
  const file = join(folder, LOCK_FILE)
  const self: LockOwner = { host: hostname(), pid: process.pid, birth: SYSTEM.birthOf(process.pid) }
  checkIdle(folder)
  rmSync(file, { force: true })
  writeFileSync(file, JSON.stringify(self), { flag: 'wx' })
}

/** Refuses a run folder that a process on this host is writing. */
export function checkIdle(folder: string): void {
  const holder = holderOf(folder)
  if (holder?.host === hostname()) {
    throw new UsageError(`Process ${holder.pid} is still writing the run in ${folder}. Wait for it, or stop it.`)
  }
}

export function unlock(folder: string): void {
  rmSync(join(folder, LOCK_FILE), { force: true })
}

/** The process that may still be writing a run folder. One on another host cannot be checked, and is assumed to live. */
export function holderOf(folder: string): LockOwner | null {
  const holder = orElse<LockOwner | null>(null, () => JSON.parse(readFileSync(join(folder, LOCK_FILE), 'utf8')))
  return holder && (holder.host !== hostname() || isAlive(holder)) ? holder : null
}

function isAlive({ pid, birth }: LockOwner): boolean {
  if (birth !== null) return SYSTEM.birthOf(pid) === birth
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return codeOf(error) === 'EPERM'
  }
}
