import { spawnSync } from 'node:child_process'
import { join } from 'node:path'

/**
 * Ends a process and its descendants, since Windows has no process groups. Call it only while the pid cannot be
 * another's. For a child that is until its `exit` event, since Node holds a handle to it till then.
 */
export function endTree(pid: number): void {
  // By its full path, because Windows looks in the current folder first.
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe')
  spawnSync(taskkill, ['/f', '/t', '/pid', String(pid)], { stdio: 'ignore', windowsHide: true })
}
