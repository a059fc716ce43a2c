// A probe is a trial in which the workload's own code is watched, or has one thing changed. It tells what the workload
// does from what the package does.
import type { FileLine } from './stack.js'

/**
 * - `observe` notes the calls of the addon, and the files and ports that the workload uses.
 * - `release` lets go of the timers, servers and children that it still has when its calls end.
 * - `widen` pauses around its use of files and ports, so that copies which share one are sure to meet.
 * - `as-threads` gives processes one pid and different thread ids, as threads have.
 * - `leave-behind` puts back the files that a call removed, as if that call had been stopped.
 * - `own-state` gives each call that overlaps others its own evaluation of the workload, and its own folder.
 * - `queue` lets the workload's calls overlap, but not the addon's.
 * - `shift` makes the clocks jump at each reading, and changes the thread's id.
 */
export type ProbeAction =
  'observe' | 'release' | 'widen' | 'as-threads' | 'leave-behind' | 'own-state' | 'queue' | 'shift'

/** What belongs to the package under test. */
export interface TargetCode {
  folders: string[]
  binaries: string[]
}

export interface Probe {
  does: ProbeAction[]
  /** For `leave-behind`: the files in `ctx.tmpDir` that several workers use. */
  shared?: string[]
}

/** A file that the workload changed, or a port that it listened on. */
export interface ResourceUse {
  type: 'use'
  /** With `hands`, it gave the file's name to the package. */
  action: 'listens' | 'writes' | 'removes' | 'hands'
  /** A port's number or a path. One in `ctx.tmpDir` or `os.tmpdir()` starts with that expression. */
  name: string
  /** Only the trial's own processes can reach `ctx.tmpDir` and `os.tmpdir()`. */
  scope: 'ctx' | 'tmp' | 'outside'
  hasPid: boolean
  /** Both are null while the workload loads. */
  worker: number | null
  iteration: number | null
  place: FileLine | null
}

export type ProbeNote =
  | ResourceUse
  /** The calls of one of the target's binaries are being followed. */
  | { type: 'following' }
  /** The addon may have functions that are not followed. */
  | { type: 'lost-track' }
  | { type: 'native-call' }
  /** The workload called a function that only a main thread has. */
  | { type: 'main-only'; what: string; place: FileLine }
  | { type: 'queued'; place: FileLine | null }
  | { type: 'released'; what: string; place: FileLine }
  /** A call threw or waited for ever at a file that was left behind. */
  | { type: 'blocked'; use: ResourceUse }
