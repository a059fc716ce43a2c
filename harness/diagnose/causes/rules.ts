import { basename } from 'node:path'
import { MODES } from '../../model/modes.js'
import type { CauseCode } from './advice.js'
import {
  type Contrast,
  crashedStack,
  type Evidence,
  escapedError,
  frameIn,
  framesOf,
  isHang,
  liesIn,
  type Symptoms,
  textOf,
  threadsOf,
} from './evidence.js'

interface Support {
  /** What shows that the cause is at work. */
  evidence: string
  /** Why it is only a suspicion, or null. */
  doubt: string | null
}

/** Null if its cause does not fit. Rules see evidence only, never a package's name. */
type Rule = (evidence: Evidence) => Promise<Support | null> | Support | null

export interface Diagnosis extends Support {
  code: CauseCode
}

const NOT_REGISTERED = /Module did not self-register|ERR_NON_CONTEXT_AWARE_DISABLED/
const WRONG_ISOLATE = /Entering the V8 API without proper locking/
const HANDLE_FRAME = /\bnapi_\w+|\bv8::|\bBuiltins_/
const KEEPS_HANDLES = /^napi_create_reference$|GlobalizeReference|Eternalize/
const HANDLE_SYMBOL = /constructor|template|persistent/i

/** Direct evidence comes before what is inferred from contrasts. */
const RULES: [CauseCode, Rule][] = [
  ['silent-fallback', silentFallback],
  ['not-context-aware', notContextAware],
  ['unloaded-code', unloadedAddress],
  ['throw-during-teardown', throwDuringTeardown],
  ['teardown-deadlock', teardownDeadlock],
  ['data-race', dataRace],
  ['shared-handle', sharedHandle],
  ['unloaded-code', unloadedByContrast],
  ['evaluated-twice', evaluatedTwice],
]

export async function diagnose(evidence: Evidence): Promise<Diagnosis> {
  for (const [code, rule] of RULES) {
    const support = await rule(evidence)
    if (support !== null) return { code, ...support }
  }
  const frame = frameIn(crashedStack(evidence.trial), evidence.binaries)
  return {
    code: 'unknown',
    ...supported(`The evidence fits no known cause.${frame ? ` It crashed in ${frame}.` : ''}`),
  }
}

/** A cause that rests on contrast runs is a suspicion unless each of them was clean for long enough. */
function supported(evidence: string, ...contrasts: (Contrast | undefined)[]): Support {
  if (contrasts.some((contrast) => contrast?.fault))
    return { evidence, doubt: 'Its contrast run failed too, in another way.' }
  const isConfirmed = contrasts.every((contrast) => contrast?.conclusive)
  return {
    evidence,
    doubt: isConfirmed ? null : 'The fault was seen too few times for a contrast run to rule out luck.',
  }
}

const isEnding = ({ phase }: Symptoms): boolean => phase === 'teardown' || phase === 'exit'

function silentFallback({ trial, binaries }: Evidence): Support | null {
  if (trial.outcome !== 'wrong-layer') return null
  for (const { file } of binaries) {
    const without = trial.workers.filter((worker) => worker.calls > 0 && !worker.binaries.includes(file))
    if (without.length === 0) continue
    const refusal = without.flatMap((worker) => worker.loadErrors).find((error) => error.file === file)
    const why = refusal ? ` The package hid this error: ${refusal.message.replace(/: '.*/s, '').split('\n')[0]}` : ''
    return supported(
      `${without.length} of ${trial.workers.length} workers ran without ${basename(file)}, which the serial run used.${why}`,
    )
  }
  return null
}

function notContextAware({ trial, binaries }: Evidence): Support | null {
  if (trial.outcome !== 'failed') return null
  const refusal = threadsOf(trial)
    .flatMap((thread) => thread.loadErrors)
    .find(({ file, message }) => NOT_REGISTERED.test(message) && binaries.some((binary) => binary.file === file))
  if (refusal === undefined) return null
  const { exported = [] } = binaries.find(({ file }) => file === refusal.file) ?? {}
  const lacksEntry = exported.length > 0 && !exported.some((name) => /^n(?:api|ode)_register_module_v/.test(name))
  const how = lacksEntry ? ' It exports no entry point, and registers only when the process first maps it.' : ''
  return supported(
    `${basename(refusal.file)} loads once in a process, and the next load fails with "Module did not self-register".${how}`,
  )
}

function unloadedAddress({ trial }: Evidence): Support | null {
  const address = crashedStack(trial)?.fault
  if (trial.outcome !== 'crashed' || !address?.unloaded) return null
  return supported(
    `A thread used ${basename(address.library ?? 'a library')} after Node had unloaded it with its last worker.`,
  )
}

async function throwDuringTeardown({ mode, trial, binaries, contrast }: Evidence): Promise<Support | null> {
  const said = trial.outcome === 'crashed' ? escapedError(trial.stderr) : null
  if (said === null || !MODES[mode].interrupts) return null
  const uninterrupted = await contrast('uninterrupted')
  if (uninterrupted?.fault && escapedError(uninterrupted.fault.stderr) !== null) return null
  if (uninterrupted?.fault !== null && !isEnding(trial)) return null
  const frame = frameIn(crashedStack(trial), binaries)
  const clean = uninterrupted?.fault === null ? ` Passes ${uninterrupted.trials} trials in which workers finish.` : ''
  return supported(
    `While a worker was being stopped, an error escaped${frame ? ` from ${frame}` : ''}: ${said}.${clean}`,
    uninterrupted,
  )
}

async function teardownDeadlock({ mode, trial, binaries, contrast }: Evidence): Promise<Support | null> {
  if (!isHang(trial) || !(MODES[mode].interrupts || isEnding(trial))) return null
  // An addon's idle pool always waits inside it, so short of a proven deadlock, a worker itself must be held.
  const isProven = trial.outcome === 'deadlocked'
  const isHeld = trial.stacks.some(
    (stack) =>
      /^(?:worker \d+|main)$/.test(stack.thread) &&
      stack.state !== 'running' &&
      (frameIn(stack, binaries) !== undefined ||
        framesOf(stack).some((frame) => frame.function?.includes('RunCleanup'))),
  )
  if (!isProven && !isHeld) return null
  const frame = trial.stacks.map((stack) => frameIn(stack, binaries)).find((found) => found !== undefined)
  const where = frame ? `a thread waits in ${frame}` : 'it never ends'
  if (!MODES[mode].interrupts) return frame ? supported(`The calls finished, and then ${where} for ever.`) : null
  const uninterrupted = await contrast('uninterrupted')
  if (uninterrupted === undefined || (uninterrupted.fault && isHang(uninterrupted.fault))) return null
  const clean = uninterrupted.fault === null ? ` Passes ${uninterrupted.trials} trials in which workers finish.` : ''
  return supported(`After a worker was stopped, ${where}.${clean}`, uninterrupted)
}

async function dataRace({ mode, trial, contrast }: Evidence): Promise<Support | null> {
  if (/ThreadSanitizer: data race/.test(textOf(trial))) {
    const global = /Location is global '([^']+)'/.exec(textOf(trial))?.[1]
    return supported(
      `ThreadSanitizer saw two threads use ${global ? `the global "${global}"` : 'the same memory'} without a lock.`,
    )
  }
  if (trial.outcome !== 'wrong-result' || !MODES[mode].concurrentThreads) return null
  const processes = await contrast('processes')
  const alone = processes?.fault === null ? await contrast('one-worker') : undefined
  if (alone?.fault !== null) return null
  return supported(
    `Values are wrong only when threads share a process: ${processes?.trials} trials in child processes pass, and ${alone.trials} with one worker thread.`,
    processes,
    alone,
  )
}

async function sharedHandle({ mode, trial, binaries, contrast }: Evidence): Promise<Support | null> {
  const keeper = binaries.find(({ imported }) => imported.some((name) => KEEPS_HANDLES.test(name)))
  const severalThreads = MODES[mode].workers === 'threads'
  if (trial.outcome !== 'crashed' || keeper === undefined || !severalThreads) return null
  const stack = crashedStack(trial)
  const frame = frameIn(stack, binaries)
  const refusal = WRONG_ISOLATE.exec(trial.stderr)?.[0]
  const frames = framesOf(stack)
  const innermostOwn = frames.findIndex((each) => liesIn(each, binaries))
  const calledByAddon = innermostOwn === -1 ? [] : frames.slice(0, innermostOwn)
  const insideV8 = calledByAddon.some((each) => HANDLE_FRAME.test(each.function ?? ''))
  if (refusal === undefined && !insideV8) return null
  // A crash that needs an interruption is one of teardown.
  if (refusal === undefined && MODES[mode].interrupts && !(await contrast('uninterrupted'))?.fault) return null
  const alone = await contrast('one-worker')
  if (alone?.fault !== null) return null

  const what = refusal ? `V8 stopped with "${refusal}"` : 'V8 crashed on a value from the addon'
  const globals = keeper.exported.filter((name) => HANDLE_SYMBOL.test(name) && !/[(<]|^_Z| /.test(name)).slice(0, 3)
  const suspects = globals.length > 0 ? ` Symbols to look at: ${globals.join(', ')}.` : ''
  return supported(
    `${what}${frame ? `, called from ${frame}` : ''}. Passes ${alone.trials} trials with one worker thread.${suspects}`,
    alone,
  )
}

/** Where the faulting address is unknown, as it is when the process cannot be traced. */
async function unloadedByContrast({ trial, binaries, contrast }: Evidence): Promise<Support | null> {
  const unloadable = binaries.find(({ nodelete }) => nodelete === false)
  if (trial.signal !== 'SIGSEGV' || !isEnding(trial) || crashedStack(trial) || unloadable === undefined) return null
  const pinned = await contrast('main-loads-first')
  if (pinned?.fault !== null) return null
  return supported(
    `${basename(unloadable.file)} lacks the NODELETE flag, and the crash after the calls is gone in ${pinned.trials} trials where the main thread keeps it loaded.`,
    pinned,
  )
}

async function evaluatedTwice({ mode, trial, contrast }: Evidence): Promise<Support | null> {
  const firstWorked = MODES[mode].reevaluates && (trial.main?.calls ?? 0) > 0
  const once = firstWorked ? await contrast('one-evaluation') : undefined
  if (once?.fault !== null) return null
  return supported(
    `It fails when its JavaScript is evaluated again over the loaded binary, and passes ${once.trials} trials with one evaluation.`,
    once,
  )
}
