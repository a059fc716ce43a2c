// Causes that lie in how a binary is loaded and unloaded, and in evaluating its JavaScript again.
import { basename } from 'node:path'
import { asSignal } from '../../model/ending.js'
import { isEnding, secondLoadIn } from '../../verdict/facts.js'
import { type CauseDefinition, matched } from './rule.js'

/** Some workers run JavaScript in place of the binary. */
export const silentFallback: CauseDefinition = {
  code: 'silent-fallback',
  match({ fault, threads, binaries }) {
    if (fault.outcome !== 'wrong-layer') return null
    const workers = threads.filter(({ worker }) => worker !== null)
    for (const { file } of binaries) {
      const without = workers.filter((worker) => worker.calls > 0 && !worker.binaries.includes(file))
      if (without.length === 0) continue
      const refusal = without.flatMap((worker) => worker.loadErrors).find((error) => error.file === file)
      const why = refusal ? ` The package hid this error: ${refusal.message.replace(/: '.*/s, '').split('\n')[0]}` : ''
      return matched(
        `${without.length} of ${workers.length} workers ran without ${basename(file)}, which the serial run used.${why}`,
      )
    }
    return null
  },
  remedy: 'Make the binary load in every thread, and warn or throw when the package falls back to JavaScript.',
  workarounds: ['processes'],
}

/** The binary loads only once in a process. */
export const notContextAware: CauseDefinition = {
  code: 'not-context-aware',
  match(evidence) {
    const { fault, binaries } = evidence
    const refusal = secondLoadIn(evidence)
    if (!refusal || fault.outcome !== (fault.scene ? 'exited' : 'failed')) return null
    const { exported = [] } = binaries.find(({ file }) => file === refusal.file) ?? {}
    const lacksEntry = exported.length > 0 && !exported.some((name) => /^n(?:api|ode)_register_module_v/.test(name))
    const how = lacksEntry ? ' It exports no entry point, and registers only when the process first maps it.' : ''
    return matched(
      `${basename(refusal.file)} loads once in a process, and the next load fails with "Module did not self-register".${how}`,
    )
  },
  remedy:
    'Register with NODE_MODULE_INIT(), NAN_MODULE_WORKER_ENABLED or current Node-API headers, and keep state per thread.',
  workarounds: ['main-loads-first', 'processes'],
}

/** The binary's code is called after Node has unloaded it. */
export const unloadedCode: CauseDefinition = {
  code: 'unloaded-code',
  match({ stack }) {
    if (!stack?.fault?.unloaded) return null
    const library = basename(stack.fault.library ?? 'a library')
    return matched(`A thread used ${library} after Node had unloaded it with its last worker.`)
  },
  // For a crash whose address is unknown, as it is when the process cannot be traced.
  async matchByContrast({ fault, stack, binaries, contrast }) {
    const unloadable = binaries.find(({ nodelete }) => nodelete === false)
    if (asSignal(fault.signal) !== 'SIGSEGV' || !isEnding(fault) || stack || unloadable === undefined) return null
    const pinned = await contrast('main-loads-first')
    if (pinned?.fault !== null) return null
    return matched(
      `${basename(unloadable.file)} lacks the NODELETE flag, and the crash after the calls is gone in ${pinned.trials} trials where the main thread keeps it loaded.`,
      pinned,
    )
  },
  explains: ['unchecked-status', 'shared-handle', 'freed-shared-state', 'teardown-order', 'data-race'],
  remedy:
    'Keep the binary loaded. With napi-rs, update napi-build. Otherwise link with -z nodelete (on macOS, have it dlopen itself with RTLD_NODELETE), and register with NODE_MODULE_INIT() or current Node-API headers.',
  workarounds: ['main-loads-first', 'processes'],
}

/** JavaScript in a `vm` context does not recognise what the binary made outside it. */
export const realmMismatch: CauseDefinition = {
  code: 'realm-mismatch',
  async matchByContrast({ setup, contrast }) {
    const shared = setup.newRealms ? await contrast('one-realm') : undefined
    if (shared?.fault !== null) return null
    return matched(
      `It fails when its JavaScript runs in a vm context, where the binary's errors and arrays have another context's prototypes. It passes ${shared.trials} trials outside such a context.`,
      shared,
    )
  },
  explains: ['evaluated-twice'],
  remedy:
    'Test values from the binary with Array.isArray, util.types or an error code, not with instanceof or .constructor. Keep no constructor of one evaluation for the next.',
  workarounds: ['one-realm'],
}

/** The binary's JavaScript wrapper breaks when it is evaluated again. */
export const evaluatedTwice: CauseDefinition = {
  code: 'evaluated-twice',
  async matchByContrast({ setup, threads, contrast }) {
    const firstWorked = setup.reevaluates && threads.some(({ worker, calls }) => worker === null && calls > 0)
    const once = firstWorked ? await contrast('one-evaluation') : undefined
    if (once?.fault !== null) return null
    return matched(
      `It fails when its JavaScript is evaluated again over the loaded binary, and passes ${once.trials} trials with one evaluation.`,
      once,
    )
  },
  remedy: "Leave the binary's exports unchanged in the JavaScript wrapper, or make the changes safe to repeat.",
  workarounds: ['one-evaluation'],
}
