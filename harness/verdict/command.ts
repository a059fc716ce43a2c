// The verdict on a command, from the facts about its processes.
import { constants } from 'node:os'
import type { Crash } from '../host/host.js'
import { isInAddon, isRaisedByJavaScript } from '../host/runtime/node-symbols.js'
import type { Limits } from '../model/cell.js'
import { killerOf } from '../model/ending.js'
import type { Fault } from '../model/trial.js'
import { quitFaults } from './command-endings.js'
import { hangFault, stacksOfHang } from './command-hangs.js'
import { bySeverity, cellFault } from './fault.js'
import type { ProcessFacts } from './process-facts.js'
import { deathFault, harnessFaults, memoryFault, whatFilled } from './processes.js'

/** The gravest first. It has none only if its main process was seen to exit with code 0, or the user interrupted it. */
export function commandFaults(limits: Limits, facts: ProcessFacts): Fault[] {
  if (facts.harnessErrors.length > 0) return harnessFaults(facts)
  const faults = [
    ...[...facts.exits.keys()].map((pid) => deathOf(facts, pid)),
    ...quitFaults(facts),
    memoryFault(limits, facts, 'The command'),
    hangFault(limits, facts),
  ].filter((fault) => fault !== null)
  // A runner that has lost a worker exits with an error. That is no second fault.
  if (faults.length > 0) return bySeverity(faults)
  if (!facts.mainExit)
    return [cellFault('harness-error', 'The command ended with no fault seen, yet its exit was not reported.')]
  const { pid, exitCode, signal } = facts.mainExit
  if (exitCode === 0 || facts.interrupt) return []
  const message = signal ? `The command was ended by ${signal}` : `The command exited with code ${exitCode}`
  return [cellFault('exited', message, { inMain: true, pid, signal, exitCode })]
}

/** A command may end its own processes with any signal, so only a crash or the kernel's kill is a fault. */
function deathOf(facts: ProcessFacts, pid: number): Fault | null {
  const exit = facts.exits.get(pid)
  const signal = exit ? killerOf(exit) : null
  if (!exit || signal === null) return null
  const inMain = pid === facts.mainPid
  const crash = facts.crashOf(pid)
  const what = inMain ? 'the command' : `a process that the command started${crash?.name ? ` (${crash.name})` : ''}`
  const place = { inMain, pid, signal, exitCode: exit.exitCode }
  if (facts.killedForMemory?.has(pid)) {
    const message = `The kernel's out-of-memory killer ended ${what}. Run fewer workers at once, or give the machine more memory.`
    return cellFault('out-of-memory', message, { ...place, ...whatFilled([facts.memory.get(pid)]) })
  }
  const mayBeKernels = inMain && signal === 'SIGKILL' && facts.killedForMemory === null
  if (exit.crash === null && !mayBeKernels) return null
  return deathFault(facts, pid, signal, { when: `in ${what}`, place })
}

/** npm and other launchers end themselves with the signal that ended their child. */
function isEcho({ crashes }: ProcessFacts, crash: Crash): boolean {
  const isSent = crash.address === null && /^_*kill$/.test(crash.frames[0]?.function?.[0] ?? '')
  return isSent && crashes.slice(0, crashes.indexOf(crash)).some(({ signal }) => signal === crash.signal)
}

/** Drops the stacks that would point away from the fault: those of echoes, and of processes that are not stuck. */
export function narrowToFault(facts: ProcessFacts): void {
  facts.stacks = stacksOfHang(facts)
  for (const echo of facts.crashes.filter((crash) => isEcho(facts, crash))) forget(facts, echo)
}

/** A test may have a child abort, to see what its parent does. If the command passes, these crashes become notices. */
export function excuseOwnAborts(facts: ProcessFacts): string[] {
  const aborts = facts.mainExit?.exitCode === 0 ? facts.crashes.filter(isOwnAbort) : []
  for (const abort of aborts) forget(facts, abort)
  if (aborts.length === 0) return []
  const which =
    aborts.length === 1
      ? 'A child process was aborted by its'
      : `${aborts.length} child processes were aborted by their`
  return [`${which} own JavaScript. The command passed, so that is taken to be meant.`]
}

function isOwnAbort({ signal, frames }: Crash): boolean {
  const names = frames.map((frame) => frame.function?.[0] ?? '')
  // An addon can call the same functions as JavaScript does.
  const caller = frames.find((frame, index) => isInAddon(frame) || names[index]?.startsWith('Builtins_'))
  return signal === constants.signals.SIGABRT && isRaisedByJavaScript(names) && !isInAddon(caller ?? {})
}

function forget({ crashes, exits }: ProcessFacts, crash: Crash): void {
  crashes.splice(crashes.indexOf(crash), 1)
  const exit = exits.get(crash.pid)
  if (exit) exit.crash = null
}

/** A daemon or a server that a command leaves is taken to be meant. `attached` commands' are left to run. */
export function leftBehind({ stop }: ProcessFacts, attached: boolean): string[] {
  if (stop?.reason !== 'leaked') return []
  const list = [...new Set(stop.commands)].slice(0, 3).join('; ')
  return [`What the command left running was ${attached ? 'not watched further' : 'ended'}: ${list}`]
}
