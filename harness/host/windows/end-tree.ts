import { spawnSync } from 'node:child_process'
import { join } from 'node:path'

/**
 * Ends a child process and its descendants, since Windows has no process groups. Call it only before the child's `exit`
 * event: until then Node holds a handle to it, so its pid cannot be another's.
 */
export function endTree(pid: number): void {
  // By its full path, because Windows looks in the current folder first.
  const taskkill = join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'taskkill.exe')
  spawnSync(taskkill, ['/f', '/t', '/pid', String(pid)], { stdio: 'ignore', windowsHide: true })
}
