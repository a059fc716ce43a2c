// What the Node processes of a command note about themselves, as lines of JSON in one file.
import type { ReportedError, RuntimeVersions } from '../../model/failed-load.js'
import type { TestRunner } from '../../model/trial.js'
import type { Mapped } from '../protocol.js'

/** The variable that holds the file's path. */
export const NOTES_VARIABLE = 'ISOMATRIX_NOTES'

/**
 * What stacks and coverage call the preload; the build gives it this name. Under its path, it would count in the user's
 * coverage wherever isomatrix is not in node_modules.
 */
export const PRELOAD_NAME = 'isomatrix:/node_modules/command-preload'

/** Where on `process` a thread keeps the test file that it is running. */
export const TEST_FILE_KEY: symbol = Symbol.for('isomatrix.test-file')

export type Note =
  /** `startsTests` is set for `node --test`, and `testScript` for a process that it may have started. */
  | {
      type: 'thread'
      tid: number | null
      parent: number
      startsTests: boolean
      testScript: string | null
      runtime: RuntimeVersions
    }
  /** `file` is null when a binary that this thread had before has loaded again. */
  | { type: 'loading'; file: string | null }
  /** The process is a test runner's command, with these arguments. */
  | { type: 'runner'; runner: TestRunner; folder: string; words: string[] }
  | { type: 'not-found'; request: string; from: string }
  | ({ type: 'error' } & ReportedError)
  | { type: 'binary'; file: string; mapped: Mapped[] }
  | { type: 'binary-error'; file: string; message: string; mapped: Mapped[] }
  /** `file` is null while a runner prepares for a file that it has not yet named. */
  | { type: 'test'; runner: TestRunner; file: string | null; inContext: boolean }
  | { type: 'terminating' | 'out-of-heap' | 'ended'; worker: number }
  /** The thread started a worker through these lines, or with null, that worker has ended. */
  | { type: 'own-worker'; id: number; callers: string[] | null }
  /** These lines made a timer, a socket or a port. `dueAt` is the time of day at which a timer ends, if it does. */
  | { type: 'opened'; key: string; callers: string[]; dueAt: number | null }
  | { type: 'closed'; key: string }
  /** The test file has ended with calls in flight from these origins, as the recorder numbers them. */
  | { type: 'unawaited'; origins: number[] }
  | { type: 'exiting' }

/** `threadId` is Node's, which is 0 on a main thread. */
export type SignedNote = Note & { pid: number; threadId: number }
