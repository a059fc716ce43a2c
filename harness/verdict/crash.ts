// What a crash's message and stack say of who gave up.

import { asSignal } from '../model/ending.js'
import type { AbortMessage, Stack } from '../model/stack.js'
import { abortMessageIn } from './abort-message.js'
import type { Facts } from './facts.js'
import { has } from './frames.js'

/** Null for a crash that nobody chose, whatever was printed before it. */
export function abortMessageOf({ fault, stack, example }: Facts): AbortMessage | null {
  const signal = asSignal(fault.signal)
  // glibc's abort() ends in a segfault if the process ignores its signal, as a container's first process does.
  const isChosen =
    signal === 'SIGABRT' ||
    signal === 'SIGTRAP' ||
    stack?.instruction?.isTrap ||
    has(stack?.nativeFrames ?? [], /^abort$/)
  // These abort over damaged memory.
  if (!isChosen || has(stack?.nativeFrames ?? [], /^(__libc_|c)?(free|malloc|realloc|calloc)$|_chk_fail$/)) return null
  // A command's output may be any of its processes'.
  return stack?.message ?? (fault.scene && stack ? null : abortMessageIn(example.stderr))
}

/** Whether the innermost code that is not the system's is the runtime's. */
export const isInRuntime = (stack: Stack | null): boolean =>
  stack?.nativeFrames.find(({ origin }) => origin === 'runtime' || origin === 'addon')?.origin === 'runtime'

/**
 * Whether a check of Node's or V8's failed that an addon need not have caused. One on the type of a value that an addon
 * has just passed is that addon's doing.
 */
export function isRuntimesCheck(facts: Facts): boolean {
  const { stack, addon } = facts
  if (!isInRuntime(stack)) return false
  const inner = addon?.called ?? stack?.nativeFrames ?? []
  if (!addon?.isActive)
    return has(inner, /^(node::Assert|V8_Fatal|node::OnFatalError)$/) && !has(inner, /^napi_fatal_error$/)
  return has(inner, /^(node::Assert|V8_Fatal)$/) && !/->Is\w+\(\)/.test(abortMessageOf(facts)?.text ?? '')
}
