import type { Runtime } from '../../model/cell.js'

/** The runtime that isomatrix itself runs on. */
export function currentRuntime(): Runtime {
  return { path: process.execPath, label: `node ${process.versions.node}` }
}
