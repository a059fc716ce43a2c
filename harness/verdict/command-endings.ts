// Ways in which a command's threads and processes end early, with no crash to show for it.
import type { ThreadStack } from '../host/host.js'
import type { Notice } from '../model/notices.js'
import type { Fault } from '../model/trial.js'
import { cellFault } from './fault.js'
import { isRuntimeLibrary } from './frames.js'
import type { ProcessFacts } from './process-facts.js'

const ENDING = /^(exit|__run_exit_handlers)$|^node::(FreeEnvironment|EmitProcessExit)/

/** Keeps only the quits by which an addon cut a script short, and has their stacks shown as those of crashes are. */
export function confirmQuits(facts: ProcessFacts, reported: Fault[]): void {
  for (const [pid, stack] of facts.quits) {
    const main = facts.threads.findLast((thread) => thread.pid === pid && thread.threadId === 0)
    // A sanitizer exits once it has reported.
    const isExplained = facts.crashOf(pid) || reported.some((fault) => fault.pid === pid && !fault.misuse)
    const hasAddons = facts.threads.some((thread) => thread.pid === pid && thread.loading)
    const isByAddon = stack ? isExitOfAddon(stack, facts) : hasAddons
    if (isExplained || !isByAddon || main?.state === 'exiting') facts.quits.delete(pid)
    else if (stack)
      facts.crashes.push({
        ...stack,
        signal: 0,
        address: null,
        stackOverflow: false,
        wasSent: false,
        printed: null,
        instruction: null,
        addons: [],
      })
  }
}

/** An addon that calls back into JavaScript, which exits, has not done it. Nor does it matter once Node is ending. */
function isExitOfAddon({ frames }: ThreadStack, { threads }: ProcessFacts): boolean {
  const isAddon = (file: string): boolean =>
    file.endsWith('.node') || threads.some(({ binaries, loading }) => loading === file || binaries.includes(file))
  const depth = frames.findIndex(({ library }) => !library || isRuntimeLibrary(library) || isAddon(library))
  const isEnding = frames.slice(depth).some((frame) => ENDING.test(frame.function?.[0] ?? ''))
  return isAddon(frames[depth]?.library ?? '') && !isEnding
}

export function quitFaults({ quits, exits, mainPid }: ProcessFacts): Fault[] {
  return [...quits].map(([pid, stack]) => {
    const exitCode = exits.get(pid)?.exitCode ?? 0
    const where = pid === mainPid ? 'the command' : 'a process that the command started'
    const message = `${stack ? 'An addon' : 'A native thread'} called exit(${exitCode}) in ${where}, before its script had ended`
    return cellFault('crashed', message, { inMain: pid === mainPid, pid, exitCode })
  })
}

/** Endings that the command may have meant or handled, and that nothing else would show. */
export function unseenEndings({ threads, exits, mainPid, killedForMemory }: ProcessFacts): Notice[] {
  const outOfHeap = threads.filter((thread) => thread.outOfHeap).length
  const killed = [...new Set(threads.map(({ pid }) => pid))].filter(
    (pid) => pid !== mainPid && exits.get(pid)?.signal === 'SIGKILL' && !killedForMemory?.has(pid),
  ).length
  return [
    ...(outOfHeap > 0 ? [{ code: 'worker-out-of-heap', data: { count: outOfHeap } } as const] : []),
    ...(killed > 0 ? [{ code: 'killed', data: { count: killed } } as const] : []),
  ]
}
