import { readFileSync } from 'node:fs'
import { fixture } from '../../../support/cli.js'

/** Each function of misuse.c, with the rule that it breaks and the type that it misuses. */
export const MISUSES = {
  envOnNativeThread: ['wrong-thread', 'napi_env'],
  sharedEnv: ['other-environment', 'napi_env'],
  sharedValue: ['other-environment', 'napi_value'],
  sharedReference: ['other-environment', 'napi_ref'],
  sharedWork: ['other-environment', 'napi_async_work'],
  sharedDeferred: ['other-environment', 'napi_deferred'],
  staticReference: ['after-teardown', 'napi_ref'],
  deletedReference: ['after-delete', 'napi_ref'],
  deletedWork: ['after-delete', 'napi_async_work'],
  settledDeferred: ['after-delete', 'napi_deferred'],
  releasedFunction: ['after-release', 'napi_threadsafe_function'],
  closingFunction: ['after-closing', 'napi_threadsafe_function'],
  failedOutput: ['failed-output', 'napi_value'],
  ...(Number.parseInt(process.versions.node, 10) < 24 && {
    staticFunction: ['after-teardown', 'napi_threadsafe_function'],
  }),
}

export const requireOf = (binary) => `require(${JSON.stringify(fixture(`build/${binary}.node`))})`

/** The line of misuse.c that a place names. */
export function sourceAt(place) {
  const line = Number(/\(misuse\.c:(\d+)\)$/.exec(place)?.[1])
  return readFileSync(fixture('addons/misuse.c'), 'utf8').split('\n')[line - 1]
}
