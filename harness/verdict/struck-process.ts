// Which thread of a command a fault struck, and what that thread was doing.

import { relative } from 'node:path'
import type { Crash, ThreadStack } from '../host/host.js'
import { isLoadingAddon, isNodeLibrary, isPoolThread } from '../host/runtime/node-symbols.js'
import type { Phase } from '../model/outcome.js'
import type { Fault, TrialResult } from '../model/trial.js'
import type { CommandThread } from './command-threads.js'
import { bySeverity } from './fault.js'
import type { ProcessFacts } from './process-facts.js'
import { startOf } from './runner-start.js'

const WORKER_ENDING = /^node::(FreeEnvironment|Environment::RunCleanup)|deallocate_tsd|call_tls_dtors/
const PROCESS_ENDING = /^(exit|__run_exit_handlers|node::FreeEnvironment)$/

type StruckPlace = Pick<TrialResult, 'scene' | 'testFile'>

/** Gives each fault its phase and its scene. The trial has those of the gravest. `folder` is where the command ran. */
export function placeFaults(facts: ProcessFacts, found: Fault[], folder: string): StruckPlace & { faults: Fault[] } {
  const faults = bySeverity(found).map((fault) => {
    const { phase, ...place } = whereStruck(facts, fault, folder)
    return { ...fault, ...place, phase: fault.phase ?? phase }
  })
  return { faults, ...(faults[0] && { scene: faults[0].scene, testFile: faults[0].testFile }) }
}

function whereStruck(facts: ProcessFacts, fault: Fault, folder: string): StruckPlace & { phase: Phase | null } {
  const crash = facts.crashOf(fault.pid)
  const stack = crash ?? (fault.signal === null && !fault.report ? stuckThread(facts) : undefined)
  const pid = stack?.pid ?? (fault.signal === null && !fault.report ? null : fault.pid)
  const all = facts.threads.filter((thread) => pid === null || thread.pid === pid)
  const live = all.filter((thread) => thread.state !== 'ended' && (pid !== null || !facts.exits.has(thread.pid)))
  const struck = live.find(({ tid }) => tid === stack?.tid)
  const tester = struck?.test ? struck : onlyOne(live.filter(({ test }) => test !== null))
  const isExiting = live.some(({ threadId, state }) => threadId === 0 && state === 'exiting')
  const isStopped = (thread: CommandThread): boolean => thread.terminated || (isExiting && thread.threadId > 0)
  // A hang can outlast the worker whose end caused it. A crash on a native thread can be any live worker's doing.
  const involved = crash ? (struck ? [struck] : live) : all.filter((thread) => thread === struck || uses(thread, stack))
  const interrupted = involved.some(isStopped)
  const phase = stack ? phaseOf(stack, struck, crash ? interrupted : struck?.terminated === true, isExiting) : null
  const test = tester?.test && {
    runner: tester.test.runner,
    start: startOf(tester.test.runner, tester, facts.threads),
    inThread: tester.threadId > 0,
    inContext: tester.test.inContext,
    finished: tester.terminated || phase === 'exit' || (phase === 'teardown' && tester === struck),
  }
  const names = stack?.frames.map((frame) => frame.function?.[0] ?? '') ?? []
  const scene = {
    folder,
    binaries: all.length === 0 ? addonsOfUnnoted(crash) : [...new Set(all.flatMap(({ binaries }) => binaries))],
    test: test ?? null,
    hasWorkers: all.some(({ threadId }) => threadId > 0),
    interrupted,
    ...(struck?.loading && isLoadingAddon(names) && { loading: struck.loading }),
  }
  const file = tester?.test?.file
  return { scene, testFile: file ? relative(folder, file) : null, phase }
}

/** A Node that is too old for our preload notes nothing. Code in no library may be that of an addon that has gone. */
function addonsOfUnnoted(crash: Crash | undefined): string[] | null {
  const isNode = crash?.frames.some(({ library = '' }) => isNodeLibrary(library))
  return crash && isNode && (crash.frames[0]?.code || crash.addons.length > 0) ? crash.addons : null
}

function phaseOf(stack: ThreadStack, thread: CommandThread | undefined, isStopped: boolean, isExiting: boolean) {
  const shows = (pattern: RegExp): boolean => stack.frames.some((frame) => pattern.test(frame.function?.[0] ?? ''))
  if (stack.tid === stack.pid) return isExiting || shows(PROCESS_ENDING) ? 'exit' : null
  if (isExiting && thread === undefined && !isStopped) return 'exit'
  // The C library runs a thread's destructors when no frame of Node is left on its stack.
  const hasLeftNode =
    thread !== undefined && !shows(/^(node|v8)::|^uv_|^Builtins_/) && shows(/^(start_thread|_*clone3?)$/)
  return isStopped || thread?.state === 'exiting' || hasLeftNode || shows(WORKER_ENDING) ? 'teardown' : null
}

/** A thread in an addon, and of those rather one that runs JavaScript. An addon's idle pool is no reason to hang. */
function stuckThread({ stacks, threads }: ProcessFacts): ThreadStack | undefined {
  const inAddon = stacks.filter(({ frames }) => frames.some(({ library }) => library?.endsWith('.node')))
  return (
    inAddon.find((stack) => threads.some(({ tid }) => tid === stack.tid)) ??
    inAddon.find(({ frames }) => isPoolThread(frames))
  )
}

function uses({ binaries }: CommandThread, stack: ThreadStack | undefined): boolean {
  return stack?.frames.some(({ library = '' }) => binaries.includes(library)) ?? false
}

function onlyOne<T>(items: T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined
}
