import { wardenFile } from './binaries.js'
import type { Host } from './host.js'
import { createWardenHost } from './linux/warden.js'
import { createPortableLauncher } from './portable/launcher.js'
import { SYSTEM } from './system.js'

/** The best host that this machine has. Close it when its last cell has ended. */
export function openHost(): Host {
  const warden = wardenFile()
  const launcher = warden ? createWardenHost(warden) : createPortableLauncher()
  return { ...launcher, inspector: SYSTEM.inspector }
}
