import { NOTES_VARIABLE, type Note } from './protocol.js'

// Taken now, in case a test replaces them.
const { closeSync, constants, openSync, writeSync } = process.getBuiltinModule('node:fs')
const { threadId } = process.getBuiltinModule('node:worker_threads')
const { stringify } = JSON
const file = process.env[NOTES_VARIABLE] as string

/** Opens the file anew each time, so that the program holds no descriptor that it would not hold without us. */
export function note(what: Note): void {
  try {
    const descriptor = openSync(file, constants.O_WRONLY | constants.O_APPEND)
    try {
      // The line starts with a newline, in case another writer died in the middle of its own.
      writeSync(descriptor, `\n${stringify({ ...what, pid: process.pid, threadId })}`)
    } finally {
      closeSync(descriptor)
    }
  } catch {
    // The trial is over, or this process may not write there. The program must run on regardless.
  }
}

/** libuv's `UV_FS_O_TEMPORARY`: Windows deletes the file when the process ends, however it ends. */
const DELETE_ON_CLOSE = 0x40

/**
 * Windows has no process groups. There, each process holds a file that bears its pid, so that the keeper can end it.
 * It lies beside the trial's folder, since an open file inside could keep that from being removed.
 */
export function markAlive(): void {
  if (process.platform !== 'win32' || threadId !== 0) return
  openSync(
    `${process.getBuiltinModule('node:path').dirname(file)}.${process.pid}`,
    constants.O_CREAT | constants.O_WRONLY | DELETE_ON_CLOSE,
  )
}
