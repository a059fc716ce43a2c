// Causes that say how a thread crashed. Most are broad: a narrower cause, which also says why, comes before them.
import { basename } from 'node:path'
import { isEventLoopThread, isLoadingAddon, isRaisedByJavaScript } from '../../host/runtime/node-symbols.js'
import { untried } from '../../model/finding.js'
import type { AbortMessage } from '../../model/stack.js'
import { abortMessageOf, isInRuntime, isRuntimesCheck } from '../../verdict/crash.js'
import { type Facts, isQuit } from '../../verdict/facts.js'
import { abortIn, has, namesIn } from '../../verdict/frames.js'
import { crateOf, isCommonSource } from '../../verdict/native-source.js'
import { NULL_PAGE } from '../../verdict/signature.js'
import { type CauseDefinition, type Evidence, type Match, matched, where } from './rule.js'

const isCrash = ({ fault }: Facts): boolean => fault.outcome === 'crashed' && !isQuit(fault)

const AVOID_INPUT = untried(
  'code',
  'Check the input before this call, or make the call in a child process: try and catch cannot stop a native crash.',
)

const CLOSE_FIRST = untried(
  'code',
  'Close what the package has open, and let its calls finish, before the process ends.',
)

/** The processor lacks an instruction that the binary was built to use. */
export const unsupportedCpu: CauseDefinition = {
  code: 'unsupported-cpu',
  matchSurely(evidence) {
    const { instruction, nativeFrames: [frame] = [] } = evidence.stack ?? {}
    // A jump into data meets bytes that only look like an instruction.
    if (!instruction || instruction.isTrap || !frame?.library || frame.unloaded) return null
    const feature = instruction.features
      .map((name) => name.replace(/^AVX512_?/, 'AVX-512 ').replace(/(?<=\d)_(?=\d)/, '.'))
      .join(' and ')
    return {
      ...matched(
        `${basename(frame.library)} ran the instruction ${instruction.name}, which needs ${feature}. This processor does not offer that.${circumstances(evidence)}`,
      ),
      fixes: [
        untried(
          'install',
          `Use a build that does not need ${feature}: another version of the package, or one built from source on this machine.`,
        ),
        untried(
          'setting',
          `Run it on a processor that has ${feature}. A virtual machine or an emulator may be hiding it.`,
        ),
      ],
    }
  },
  remedy:
    'Build for the baseline processor, without -march=native or target-cpu=native, and choose faster code only after testing for its feature at run time.',
}

/** A native stack ran out. */
export const stackOverflow: CauseDefinition = {
  code: 'stack-overflow',
  matchSurely(evidence) {
    const { stack } = evidence
    if (!isCrash(evidence) || !stack?.fault?.stackOverflow) return null
    // The innermost frame is wherever the room ran out, and need not be part of the cycle.
    const places = stack.nativeFrames.filter(({ origin }) => origin === 'addon').map(({ offset }) => offset)
    const isRecursion = places.length > 2 * new Set(places).size
    const { thread, fix } = stackOf(evidence)
    return {
      ...matched(
        `The native stack of ${thread} ran out${where(stack)}${isRecursion ? ', in a recursion' : ''}.${circumstances(evidence)}`,
      ),
      fixes: [
        ...(fix ? [untried('setting', fix)] : []),
        untried(
          'code',
          'Limit how deeply the input is nested. If a small input does it, the recursion is endless and no stack is large enough: avoid that input.',
        ),
      ],
    }
  },
  remedy: 'Limit the depth of the recursion and throw an error beyond it, or keep large data off the stack.',
}

/** An overflowed stack is too deep to show how its thread began, so this goes by what else is known of the thread. */
function stackOf({ stack }: Facts): { thread: string; fix: string | null } {
  const limit = 'Raise the limit of the stack before the command, for example with ulimit -s 65500.'
  if (typeof stack?.worker === 'number') {
    const fix =
      'Give the worker a larger stack than its 4 MB: new Worker(file, { resourceLimits: { stackSizeMb: 64 } }).'
    return { thread: 'a worker thread', fix }
  }
  if (stack?.worker === null) return { thread: 'the main thread', fix: limit }
  // libuv fixes the size of its pool's stacks, and an addon that of its own threads'.
  return { thread: `the thread "${stack?.thread}"`, fix: null }
}

/** Native code gave up: a Rust panic, an uncaught C++ exception or a failed assertion. */
export const panic: CauseDefinition = {
  code: 'panic',
  matchBroadly(evidence) {
    const { stack, addon } = evidence
    if (!isCrash(evidence) || isRuntimesCheck(evidence) || isRaisedByJavaScript(namesIn(stack))) return null
    const message = abortMessageOf(evidence)
    // Without an addon at work it is Node's. Without a stack, only a message of Node's own form says so.
    if (stack ? !addon?.isActive : message?.kind === 'runtime-check') return null
    const what = message ? quote(message) : unquoted(evidence)
    if (what === null) return null
    const place =
      message?.source && message.kind !== 'runtime-check' && !isCommonSource(message.source)
        ? ''
        : where(stack, 'That was in')
    return { ...matched(`${what}${place && `${place}.`}${circumstances(evidence)}`), fixes: [AVOID_INPUT] }
  },
  remedy:
    'Turn it into a JavaScript error: check the input, catch C++ exceptions before they reach Node, and in Rust return an error or use #[napi(catch_unwind)].',
}

const KINDS: Record<AbortMessage['kind'], string> = {
  panic: 'Rust panicked',
  exception: 'Nothing caught a C++ exception',
  assertion: 'An assertion failed',
  'fatal-error': 'Node stopped with a fatal error',
  'runtime-check': "An assertion of Node's failed",
}

/** Adds the message to a narrower cause's evidence, where that had no output to quote it from. */
export function withMessage<Found extends Match>(match: Found, facts: Facts): Found {
  const message = facts.example.stderr === '' ? abortMessageOf(facts) : null
  return message ? { ...match, evidence: `${match.evidence} ${quote(message)}` } : match
}

/** Such as `Rust panicked at src/lib.rs:3: "no input".` */
function quote({ kind, text, source }: AbortMessage): string {
  const found = source === null ? null : crateOf(source)
  // Most paths are those of the machine that built the binary.
  const path = found?.within ?? source?.replace(/^\/rustc\/\w+\/|^(\.\.\/)+|^\/.*\/(?=[^/]+\/[^/]+$)/, '')
  return `${KINDS[kind]}${path ? ` at ${path}` : ''}${found ? `, in the crate ${found.crate}, which it depends on` : ''}: "${text}".`
}

/** What the stack shows where no message was found. A bare abort() says too little. */
function unquoted({ stack, addon }: Facts): string | null {
  const frames = stack?.nativeFrames ?? []
  const abort = abortIn(stack)
  if (has(frames, /rust_panic|panicking::/)) return `${KINDS.panic}.`
  if (abort === 'exception' || abort === 'fatal-error') return `${KINDS[abort]}.`
  return has(addon?.called ?? [], /^__assert_fail$/) ? `${KINDS.assertion}.` : null
}

/** Node itself failed. */
export const runtimeBug: CauseDefinition = {
  code: 'runtime-bug',
  matchBroadly(evidence) {
    const { stack, addon, loaded } = evidence
    const names = namesIn(stack)
    if (!isCrash(evidence) || !isInRuntime(stack) || isRaisedByJavaScript(names) || isLoadingAddon(names)) return null
    const isAlone = loaded?.length === 0 && !addon && !evidence.fault.scene?.loading
    if (!isAlone && (!isRuntimesCheck(evidence) || stack?.work)) return null
    const message = abortMessageOf(evidence)
    const inside = stack?.nativeFrames.find(
      ({ origin, function: name }) => origin === 'runtime' && !REPORTS.test(name ?? 'Abort'),
    )
    const what = message
      ? `${quote(message)}${inside ? ` It was in ${inside.function}.` : ''}`
      : `Node crashed${inside ? ` in ${inside.function}` : ''}.`
    const fixes = [
      untried(
        'runtime',
        'Try the newest release of this line of Node, and then another line. If they crash too, report it to Node.',
      ),
    ]
    if (isAlone) return { ...matched(`${what}${circumstances(evidence)}`), fixes }
    const doubt =
      'An addon can also bring that about. If another version of Node passes with the same binaries, it is Node.'
    return { evidence: `${what}${circumstances(evidence)}`, doubt, fixes }
  },
  remedy: 'It is for Node to fix. Search its issues for the assertion or the function, and report it if it is new.',
}

/** The functions that only report a failure. */
const REPORTS = /Abort|Assert|Fatal|ReportApiFailure|Backtrace/

/** A read, a write or a call near address zero. */
export const nullPointer: CauseDefinition = {
  code: 'null-pointer',
  matchBroadly(evidence) {
    const { stack, addon } = evidence
    const address = stack?.fault?.address
    if (!isCrash(evidence) || !stack || address === undefined || Number(address) >= NULL_PAGE) return null
    // With no addon in it, the address says little: Node may have met what an addon had freed.
    if (!addon?.isActive) return null
    const [first] = stack.nativeFrames
    const what = first?.library === null && stack.frames[0] === address ? 'called' : 'read or wrote'
    const callee = first?.origin && first.origin !== 'addon' ? (first.function ?? basename(first.library ?? '')) : null
    const place = callee ? ` in ${callee}, called${where(stack, 'from')}` : where(stack)
    return {
      ...matched(
        `Native code ${what} the address ${address}, through a null pointer${place && `,${place}`}.${circumstances(evidence)}`,
      ),
      fixes: evidence.fault.phase === 'exit' ? [CLOSE_FIRST] : [AVOID_INPUT],
    }
  },
  remedy: 'Check for null where a parser, a look-up or an allocation can fail, and throw a JavaScript error.',
}

/** For `teardown-order`: any other crash of a process that was exiting. */
export function crashAtExit(evidence: Evidence): Match | null {
  const { fault, stack, addon, loaded } = evidence
  if (!isCrash(evidence) || fault.phase !== 'exit' || !stack || !loaded?.length) return null
  if (
    isRaisedByJavaScript(namesIn(stack)) ||
    (has(stack.nativeFrames, /^Builtins_/) && !has(stack.nativeFrames, /^exit$/))
  )
    return null
  const start = 'The program had finished, and the process crashed at exit'
  const isCompleting = stack.work && isEventLoopThread(stack.nativeFrames)
  if (isCompleting)
    return {
      ...matched(`${start}: async work of ${basename(stack.work?.binary ?? '')} completed while Node was cleaning up.`),
      fixes: [untried('code', 'End with process.exit() once all is done, which skips that cleanup.')],
    }
  const step = has(stack.nativeFrames, /^(exit|__run_exit_handlers)$/)
    ? ', in a static destructor or an exit handler'
    : ''
  return {
    evidence: `${start}${step}${addon ? `,${where(stack)}` : ''}.`,
    doubt: 'What it used may have been destroyed just before, or damaged earlier.',
    fixes: [CLOSE_FIRST],
  }
}

/** Further sentences on where and when it struck. */
function circumstances(facts: Facts): string {
  const { fault, stack } = facts
  const inner = stack?.nativeFrames.find(
    ({ origin, function: name }) => origin === 'addon' && !/^<?(std|core|alloc|__rustc)::|^_*rust_/.test(name ?? ''),
  )
  const crate = inner?.dependency ?? (/^<?napi::/.test(inner?.function ?? '') ? 'napi' : null)
  return [
    crate && !abortMessageOf(facts)?.source ? ` That code is in the crate ${crate}, which it depends on.` : '',
    stack?.work ? ' It struck in async work.' : '',
    fault.phase === 'exit' ? ' The program had finished: it struck at exit.' : '',
  ].join('')
}
