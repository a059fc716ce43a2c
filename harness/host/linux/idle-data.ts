import { spawnSync } from 'node:child_process'
import { bytesIn } from './proc.js'

const PRINT_STATUS = "require('node:fs').readFileSync('/proc/self/status', 'utf8')"

/** How much of RLIMIT_DATA a Node binary uses when it has only started. 0 if that cannot be measured. */
export function idleDataBytes(node: string): number {
  const { stdout } = spawnSync(node, ['--print', PRINT_STATUS], { encoding: 'utf8', timeout: 30_000 })
  return bytesIn(stdout ?? '', 'VmData')
}
