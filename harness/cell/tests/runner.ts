// Changes where a test runner runs its tests: by its own flags, or by running the runner itself in worker threads. This is
// done in the runner's own process, so it does not matter which scripts and package managers led there.
import type { Worker } from 'node:worker_threads'
import type { RunnerChange } from './protocol.js'
import { loadOwnAddon, note, orders } from './state.js'

// Taken now, in case a test replaces them.
const { copyFileSync, existsSync, mkdirSync, unlinkSync } = process.getBuiltinModule('node:fs')

/** A changed runner's pid, for its descendants, which may have the same script. */
export const CHANGED_VARIABLE = 'ISOMATRIX_TESTS_CHANGED'
/** The pid of the process whose children each run one of two copies. */
export const HALF_VARIABLE = 'ISOMATRIX_TESTS_HALVED'
/** Less than any runner allows a test file for loading. */
const MEETING_MS = 8000
const POLL_MS = 2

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

/** Has Node start the main script in two processes, in place of running it. */
export function hostInProcesses(): void {
  const start = (output: number): unknown =>
    process
      .getBuiltinModule('node:child_process')
      .spawn(process.execPath, [...process.execArgv, ...process.argv.slice(1)], {
        env: { ...process.env, [HALF_VARIABLE]: String(process.pid) },
        stdio: [0, output, 2],
      })
      .once('exit', (code) => (process.exitCode ||= code ?? 1))
  Reflect.set(process.getBuiltinModule('node:module'), 'runMain', () => [1, 2].map(start))
}

let copied = 0

/** The exports of a copy of the binary, which has globals of its own. */
export function loadCopy(binary: string): unknown {
  const copy = `${orders.folder}/${process.pid}-${process.getBuiltinModule('node:worker_threads').threadId}-${copied++}.node`
  copyFileSync(binary, copy)
  try {
    return loadOwnAddon(copy)
  } finally {
    unlinkSync(copy)
  }
}

let hasWaited = false

/** The first thread to load the addon waits for a second, so that their tests call it at the same time. */
export function meetAnother(binary: string): void {
  // With several binaries, the first is enough.
  if (hasWaited) return
  hasWaited = true
  const place = `${orders.folder}/meeting-${process.env[CHANGED_VARIABLE]}`
  try {
    mkdirSync(place)
  } catch {
    mkdirSync(`${place}/second`, { recursive: true })
    return
  }
  const never = new Int32Array(new SharedArrayBuffer(4))
  for (let ms = 0; ms < MEETING_MS && !existsSync(`${place}/second`); ms += POLL_MS) Atomics.wait(never, 0, 0, POLL_MS)
  if (existsSync(`${place}/second`)) note({ type: 'met', binary })
}
