// A broken rule of Node-API.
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

/** Each rule rests on the sentence above it, from https://nodejs.org/api/n-api.html. */
const WHAT_HAPPENED: Record<MisuseRule, string> = {
  // "Node-API functions that require a napi_env, napi_value, or napi_ref must not be called from those threads."
  'wrong-thread': 'on a native thread, which does not own it',
  // "...passing the napi_env between instances of the same addon running on different Worker threads is not allowed."
  'other-environment': 'that belongs to another JavaScript thread',
  // "The napi_env becomes invalid when an instance of a native addon is unloaded."
  // "...no threads should be using the thread-safe function after the finalize callback completes."
  'after-teardown': 'whose environment has been torn down',
  // "This API deletes the reference passed in." "This API frees a previously allocated work object."
  // "The deferred object is freed upon successful completion."
  'after-delete': 'that has been freed',
  // "napi_release_threadsafe_function() should be the last API call made in conjunction with a given
  // napi_threadsafe_function..."
  'after-release': 'after its last release',
  // "Upon receiving a return value of napi_closing from napi_call_threadsafe_function() a thread must not use the
  // thread-safe function anymore..."
  'after-closing': 'after napi_closing',
  // "The return value will be napi_ok if the request was successful..." "...check the error status after every function call."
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
