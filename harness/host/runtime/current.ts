import type { Runtime } from '../../model/cell.js'
import { NODE } from './node.js'

/** The runtime that isomatrix itself runs on. */
export function currentRuntime(): Runtime {
  return { path: process.execPath, label: `${NODE.name} ${process.versions.node}` }
}
