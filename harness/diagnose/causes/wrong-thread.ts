import type { CauseDefinition } from '../cause.js'

/** Node-API is called from a thread that runs no JavaScript. */
export const wrongThread: CauseDefinition = {
  code: 'wrong-thread',
  misuses: ['wrong-thread'],
  remedy:
    "Make the call on the JavaScript thread: in the async work's complete callback, or through a thread-safe function.",
  workarounds: [],
}
