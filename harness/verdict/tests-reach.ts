// What the notes of one run of a project's tests say: who called an addon, and which process has the say over where.
import { isAbsolute, relative, sep } from 'node:path'
import type { RunnerChange, SignedTestsNote } from '../cell/tests/protocol.js'
import { groupBy } from '../model/collections.js'
import type { TargetCode } from '../model/probe.js'
import type { Placement, TestsMode } from '../model/tests.js'
import type { TestRunner, TestsReach } from '../model/trial.js'
import type { CommandThread } from './command-threads.js'

/** What a run of the tests left. */
export interface TestsNotes {
  notes: SignedTestsNote[]
  threads: CommandThread[]
  tests: { runner: TestRunner; file: string }[]
}

/** A program that ran tests which called the addon. */
export interface RunnerProcess {
  script: string
  runner: TestRunner | null
  /** Whether the tests ran in worker threads, and whether in child processes. */
  inThreads: boolean
  inChildren: boolean
}

/** Without a target, every binary is its own. */
export function isTargets(target: TargetCode | undefined, file: string): boolean {
  const isIn = (folder: string): boolean =>
    file.startsWith(folder + sep) && !file.slice(folder.length).split(sep).includes('node_modules')
  return target === undefined || target.binaries.includes(file) || target.folders.some(isIn)
}

/**
 * The calls that tests made on their own threads. A runner may call addons too, to compile the tests, and those may start
 * scripts of their own. A script counts only if no known runner's test called the addon.
 */
export function callsIn(run: TestsNotes, target: TargetCode | undefined) {
  const calls = run.notes.flatMap((note) => {
    if (note.type !== 'call' || note.isSetUp || !isTargets(target, note.binary)) return []
    const thread = run.threads.findLast(({ pid, threadId }) => pid === note.pid && threadId === note.threadId)
    return { ...note, runner: thread?.test?.runner ?? null }
  })
  if (calls.some(({ runner }) => runner !== null)) return calls.filter(({ runner }) => runner !== null)
  // Such a thread has a file unless its script is an installed one.
  return calls.filter(({ file, threadId }) => threadId === 0 && (file !== null || run.tests.length === 0))
}

export function reachOf(run: TestsNotes, target: TargetCode | undefined, folder: string, passed: boolean): TestsReach {
  const calls = callsIn(run, target)
  const own = run.notes.filter((note) => 'binary' in note && isTargets(target, note.binary))
  const setUp = own.flatMap((note) => (note.type === 'call' && note.isSetUp ? note : []))
  const exported = distinct(own.flatMap((note) => (note.type === 'exports' ? note.names : [])))
  const files = distinct(calls.flatMap(({ file }) => file ?? []))
  return {
    runners: distinct(calls.flatMap(({ runner }) => runner ?? [])),
    files: files.map((file) => relative(folder, file)),
    otherFiles: run.tests.filter(({ file }) => !files.includes(file)).length,
    reached: distinct(calls.map(({ name }) => name || '(anonymous)')),
    unreached: passed ? exported.filter((name) => ![...calls, ...setUp].some((call) => call.name === name)) : null,
  }
}

export function runnersIn(run: TestsNotes, target: TargetCode | undefined): RunnerProcess[] {
  const processOf = (pid: number | undefined) =>
    run.notes.flatMap((note) => (note.type === 'process' && note.pid === pid ? note : [])).at(-1)
  const found = callsIn(run, target).flatMap(({ pid, threadId, runner }) => {
    // A known runner talks to its child processes over a channel. `node --test` starts each file as a script.
    const inChildren = runner !== null && processOf(pid)?.hasChannel === true && runner !== 'node:test'
    const isChild = inChildren && !run.threads.some((thread) => thread.pid === pid && thread.start)
    const script = processOf(isChild ? run.threads.find((thread) => thread.pid === pid)?.parent : pid)?.script
    return script && isAbsolute(script) ? { script, runner, inThreads: threadId > 0, inChildren: isChild } : []
  })
  return [...groupBy(found, ({ script }) => script).values()].map((same) => ({
    ...same[0],
    inThreads: same.some(({ inThreads }) => inThreads),
    inChildren: same.some(({ inChildren }) => inChildren),
  }))
}

const VITEST_POOLS = { processes: 'forks', contexts: 'vmForks', threads: 'threads', together: 'threads' }
const JEST_IN_BAND = { drops: ['--maxWorkers=', '--max-workers=', '-w=', '--runInBand', '-i'], adds: ['--runInBand'] }

/** What puts a runner's tests in that place. Null if it has no `vm` contexts to put them in. */
export function changeFor(process: RunnerProcess, placement: Placement): RunnerChange | null {
  const { script, runner, inThreads, inChildren } = process
  const unchanged: RunnerChange = { script, drops: [], adds: [] }
  if (placement === 'unchanged') return unchanged
  const hasOwnThreads = runner === 'vitest' || runner === 'ava'
  const wantsThreads = placement === 'threads' || placement === 'together'
  const hosted = placement === 'together' ? placement : wantsThreads && !hasOwnThreads ? 'in-turn' : undefined
  const plain: RunnerChange = { ...unchanged, ...(hosted && { hosted }) }
  if (runner === 'vitest') return { ...plain, drops: ['--pool='], adds: [`--pool=${VITEST_POOLS[placement]}`] }
  if (runner === 'jest') return placement === 'processes' && !inThreads ? plain : { ...plain, ...JEST_IN_BAND }
  if (placement === 'contexts') return null
  if (runner === 'ava' && wantsThreads !== inThreads) {
    const adds = [wantsThreads ? '--worker-threads' : '--no-worker-threads']
    return { ...plain, drops: ['--worker-threads', '--no-worker-threads'], adds }
  }
  if (runner === 'mocha' && inChildren && wantsThreads)
    return { ...plain, drops: ['--parallel', '-p'], adds: ['--no-parallel'] }
  return plain
}

/** Has a runner with threads of its own run one file at a time, so that each stop is followed by the next worker. */
export function oneAtATime({ runner }: RunnerProcess, change: RunnerChange): RunnerChange {
  const [drops, adds] =
    runner === 'vitest'
      ? [['--fileParallelism', '--file-parallelism', '--no-file-parallelism'], ['--no-file-parallelism']]
      : runner === 'ava'
        ? [['--concurrency=', '-c='], ['--concurrency=1']]
        : [[], []]
  return { ...change, drops: [...change.drops, ...drops], adds: [...change.adds, ...adds] }
}

/** Whether the addon was really loaded in that place. A config can outrank a flag, and a package can do without its binary. */
export function ranIn(
  { placement, hasVisitor }: TestsMode,
  { notes, threads }: TestsNotes,
  target: TargetCode | undefined,
): boolean {
  if (placement === 'together' || hasVisitor)
    return notes.some((note) => note.type === 'met' && isTargets(target, note.binary))
  const loaders = threads.filter(({ binaries }) => binaries.some((file) => isTargets(target, file)))
  return loaders.some(({ threadId, test }) => {
    if (placement === 'contexts') return test?.inContext === true
    return placement === 'unchanged' || threadId > 0 === (placement === 'threads')
  })
}

const distinct = <T extends string>(texts: T[]): T[] => [...new Set(texts)].sort()
