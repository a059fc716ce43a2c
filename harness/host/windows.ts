import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'

/**
 * Ends a process and its descendants, since Windows has no process groups. Call it only while the pid cannot be
 * another's. For a child that is until its `exit` event, since Node holds a handle to it till then.
 */
export function endTree(pid: number): void {
  // By its full path, because Windows looks in the current folder first.
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe')
  spawnSync(taskkill, ['/f', '/t', '/pid', String(pid)], { stdio: 'ignore', windowsHide: true })
}

/**
 * The living Node processes of the command that keeps its notes in this folder. Each holds a file beside the folder,
 * which goes when the process does, so none of these pids can be another's.
 */
export function markedProcesses(folder: string): number[] {
  const prefix = `${basename(folder)}.`
  return readdirSync(dirname(folder))
    .filter((name) => name.startsWith(prefix))
    .map((name) => Number(name.slice(prefix.length)))
    .filter((pid) => Number.isInteger(pid) && pid > 0)
}
