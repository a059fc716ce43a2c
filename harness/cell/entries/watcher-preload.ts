// Preloaded, through NODE_OPTIONS, to install the native watcher before any addon loads. Once serves all threads.
import { appendFileSync } from 'node:fs'
import { isMainThread } from 'node:worker_threads'
import { LOG_VARIABLE, WATCHER_VARIABLE } from '../watcher.js'

// Deno obeys NODE_OPTIONS too, and needs a permission even to read a variable.
const { [WATCHER_VARIABLE]: file, [LOG_VARIABLE]: log } = process.versions.deno ? {} : process.env

try {
  if (file && isMainThread) process.dlopen({ exports: {} }, file)
} catch (error) {
  // The program may have started another Node than the one that was probed. That one runs on, and the trial says so.
  const message = `Node-API was not watched in ${process.execPath}: ${(error as Error).message}`
  try {
    appendFileSync(log ?? '', `${JSON.stringify({ type: 'notice', pid: process.pid, tid: process.pid, message })}\n`)
  } catch {
    console.error(message)
  }
}
