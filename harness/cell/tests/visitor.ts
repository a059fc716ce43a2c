// Has another thread load an addon and end, while this one waits. What the addon keeps for the whole process is then
// that thread's, or has been freed with it.
import { note } from './state.js'

const PATIENCE_MS = 20_000
const [LOADED, REFUSED] = [1, 2]

const VISITOR = "process.dlopen({ exports: {} }, require('node:worker_threads').workerData); process.exit(0)"
/** Only a parent learns that a thread's cleanup is over, and the waiting thread can take no events. */
const PARENT = `
  const { Worker, workerData: { binary, outcome } } = require('node:worker_threads')
  new Worker(${JSON.stringify(VISITOR)}, { eval: true, workerData: binary })
    .on('error', () => {})
    .on('exit', (code) => {
      Atomics.store(outcome, 0, code === 0 ? ${LOADED} : ${REFUSED})
      Atomics.notify(outcome, 0)
    })`

export function receiveVisitor(binary: string): void {
  const { Worker } = process.getBuiltinModule('node:worker_threads')
  const outcome = new Int32Array(new SharedArrayBuffer(4))
  // The user's preloads are for their tests.
  const { NODE_OPTIONS: _, ...env } = process.env
  new Worker(PARENT, { eval: true, workerData: { binary, outcome }, env, execArgv: [] }).unref()
  Atomics.wait(outcome, 0, 0, PATIENCE_MS)
  if (Atomics.load(outcome, 0) === LOADED) note({ type: 'met', binary })
}
