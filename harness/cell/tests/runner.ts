// Changes where a test runner runs its tests: by its own flags, or by running the runner itself in worker threads. This is
// done in the runner's own process, so it does not matter which scripts and package managers led there.
import type { Worker } from 'node:worker_threads'
import type { RunnerChange } from './protocol.js'
import { LOADED, note, shared } from './state.js'

/** Set for a changed runner's descendants, which may have the same script. */
export const CHANGED_VARIABLE = 'ISOMATRIX_TESTS_CHANGED'
/** Less than any runner allows a test file for loading. */
const MEETING_MS = 8000

export function withFlags(words: string[], { drops, adds }: Pick<RunnerChange, 'drops' | 'adds'>): string[] {
  const end = words.includes('--') ? words.indexOf('--') : words.length
  const isDropped = (word: string, at: number): boolean =>
    drops.includes(word) || drops.includes(`${word.split('=')[0]}=`) || drops.includes(`${words[at - 1]}=`)
  return [...words.slice(0, end).filter((word, at) => !isDropped(word, at)), ...adds, ...words.slice(end)]
}

/** Has Node call `start` in place of running the main script. Each call of `runCopy` runs that in a new worker thread. */
export function hostScript(script: string, start: (runCopy: () => Promise<void>) => Promise<unknown>): void {
  const { Worker } = process.getBuiltinModule('node:worker_threads')
  let copies = 0
  const runCopy = (): Promise<void> => {
    // The process that started this one may parse its output, and expects that of one run.
    const isExtra = copies++ > 0
    const worker: Worker = new Worker(script, { argv: process.argv.slice(2), stdout: isExtra })
    if (isExtra) worker.stdout.pipe(process.stderr, { end: false })
    worker.on('error', (error) => console.error(error))
    return new Promise((resolve) =>
      worker.once('exit', (code) => {
        process.exitCode ||= code
        resolve()
      }),
    )
  }
  Reflect.set(process.getBuiltinModule('node:module'), 'runMain', () => void start(runCopy))
}

let hasWaited = false

/** The first thread to load the addon waits for a second, so that their tests call it at the same time. */
export function meetAnother(binary: string): void {
  // With several binaries, the first is enough.
  if (hasWaited) return
  hasWaited = true
  const before = Atomics.add(shared, LOADED, 1)
  Atomics.notify(shared, LOADED)
  if (before === 0 && Atomics.wait(shared, LOADED, 1, MEETING_MS) !== 'timed-out') note({ type: 'met', binary })
}
