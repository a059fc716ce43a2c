// A flaw is something about a workload that keeps it from testing a package. It is never the package's fault.
import type { FileLine } from './stack.js'

export interface Flaw {
  kind:
    | 'shared-port'
    | 'shared-file'
    | 'left-file'
    | 'left-open'
    | 'shared-state'
    | 'unsteady-value'
    | 'main-thread-only'
  workload: string
  /** The port, the file, the kind of handle, the function, or the part of the value. */
  what: string
  /** The workload's line, if one is known. */
  place: FileLine | null
}

interface FlawWords {
  /** Follows the workload's name. */
  does: string
  /** The experiment that showed it. */
  evidence: string
  fix: string
}

export function flawWords({ kind, what }: Flaw): FlawWords {
  const inProcesses = 'It passes alone, and fails beside copies of itself in separate processes, which share no memory.'
  switch (kind) {
    case 'shared-port':
      return {
        does: `listens on ${what} in every worker`,
        evidence: inProcesses,
        fix: 'Listen on port 0, and read the port from server.address(). Name a socket after ctx.worker and ctx.iteration.',
      }
    case 'shared-file':
      return {
        does: `uses ${what} in every worker`,
        evidence: inProcesses,
        fix: 'Give each call its own file in ctx.tmpDir: put ctx.worker and ctx.iteration in the name, or use fs.mkdtemp().',
      }
    case 'left-file':
      return {
        does: `cannot go on if a stopped worker leaves ${what} behind`,
        evidence:
          'A worker that is stopped runs no finally block. With that file left, a call on one thread failed too.',
        fix: 'Give each worker its own files in ctx.tmpDir, named after ctx.worker, so that none waits for another.',
      }
    case 'left-open':
      return {
        does: `leaves a ${what} running`,
        evidence: 'The process does not end cleanly while it is there, and does once it is let go.',
        fix: 'End it before the call returns. A timer or a server may instead be unref()ed.',
      }
    case 'shared-state':
      return {
        does: `shares ${what} between calls that overlap`,
        evidence:
          "It fails even if the addon's calls take turns, and not if each call has its own variables and files.",
        fix: 'Declare what a call changes inside the function, and name its files after ctx.worker and ctx.iteration.',
      }
    case 'main-thread-only':
      return {
        does: `calls ${what}, which Node forbids in a worker thread`,
        evidence: 'It passes on a main thread, and throws at that line in a single worker thread.',
        fix: 'Leave that call out. In place of a working folder, use absolute paths.',
      }
    case 'unsteady-value':
      return {
        does: `returns ${what}, which changes in a few calls from one serial run to the next`,
        evidence: 'A clock or an id changes in most calls. This may be a race, so it cannot just be left out.',
        fix: 'If it is meant to vary, do not return it. If not, assert on it in the workload, and check again.',
      }
  }
}
