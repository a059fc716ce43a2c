import { spawnSync } from 'node:child_process'
import { wardenFile } from '../binaries.js'
import type { Launch } from '../host.js'
import { readProc } from './proc.js'

/** Finds out by trying. Docker's defaults, AppArmor, an old kernel or the file system may each forbid it. */
export function canOverlay(overlay: NonNullable<Launch['overlay']>): boolean {
  const warden = wardenFile()
  if (warden === null || overlay.folders.some(hasMountBelow)) return false
  return spawnSync(warden, ['try-overlay', JSON.stringify(overlay)], { stdio: 'ignore' }).status === 0
}

/** An overlay would hide what is mounted there. */
function hasMountBelow(folder: string): boolean {
  const points = readProc('self/mountinfo')
    .split('\n')
    .map((line) => line.split(' ')[4] ?? '')
    .map((point) => point.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))))
  return points.some((point) => point !== folder && point.startsWith(folder === '/' ? folder : `${folder}/`))
}
