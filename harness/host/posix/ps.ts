// Asks `ps` about processes, on systems that have no /proc, such as macOS. Each question starts a program.

import { spawnSync } from 'node:child_process'
import { commandName } from '../command-name.js'

export function parents(): [number, number][] {
  const living = ps('-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'stat=').matchAll(/^ *(\d+) +(\d+) +[^Z\s]/gm)
  return [...living].map(([, pid, parent]) => [Number(pid), Number(parent)])
}

/** When a living process started, to the second. */
export function birthOf(pid: number): string | null {
  return /^[^Z\s]\S*\s+(.+)$/.exec(ps('-p', String(pid), '-o', 'stat=', '-o', 'lstart='))?.[1] ?? null
}

export function commandOf(pid: number): string {
  return commandName(ps('-p', String(pid), '-o', 'args=').split(' '))
}

function ps(...words: string[]): string {
  const { stdout } = spawnSync('/bin/ps', words, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } })
  return stdout?.trim() ?? ''
}
