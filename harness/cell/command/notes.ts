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
