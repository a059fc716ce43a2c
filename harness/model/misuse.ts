// A broken rule of Node-API. docs/node-api.md says what each rule rests on.
import type { Rule } from './watcher-protocol.js'

export type MisuseRule = Rule

/** A call that an addon made. */
export interface MisuseStep {
  /** Such as `napi_create_reference`. Null for an environment or a value, where only the place is known. */
  function: string | null
  /** As in a stack's `frames`. Null if it is in no library. */
  place: string | null
}

export interface Misuse {
  rule: MisuseRule
  /** The type of what was misused, such as `napi_ref`. */
  kind: string
  used: MisuseStep
  /** With `failed-output`, the call that should have made it. */
  made: MisuseStep
  /** The call that deleted or released it, if one did. */
  ended: MisuseStep | null
}

const WHAT_HAPPENED: Record<MisuseRule, string> = {
  'wrong-thread': 'on a native thread, which does not own it',
  'other-environment': 'that belongs to another JavaScript thread',
  'after-teardown': 'whose environment has been torn down',
  'after-delete': 'that has been freed',
  'after-release': 'after its last release',
  'after-closing': 'after napi_closing',
  'failed-output': 'that a failed call never set',
}

/** Such as "napi_delete_reference was given a napi_ref that has been freed". */
export function describeMisuse({ rule, kind, used }: Misuse): string {
  return `${used.function} was given a ${kind} ${WHAT_HAPPENED[rule]}`
}

/** Such as "by napi_create_reference at addon.node!init+0x1f (addon.c:12)". */
export function describeStep(step: MisuseStep): string {
  return `${step.function === null ? '' : `by ${step.function} `}at ${step.place ?? 'an unknown place'}`
}
