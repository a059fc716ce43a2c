// Runs a plain script as `node script.js` would: as the main module, until it has nothing left to do.
import { evaluate, type Prepare, type TestFile } from './run.js'

interface Handle {
  ref?(): void
  unref?(): void
}

export function openScript(script: TestFile): Prepare {
  // A script may compare this with its own path, to see whether it is the main module.
  process.argv[1] = script.source
  return async () => async () => {
    await untilIdle(() => evaluate(script, true))
    const code = Number(process.exitCode ?? 0)
    if (code === 0) return undefined
    process.exitCode = 0
    throw new Error(`The script set process.exitCode to ${code}`)
  }
}

/**
 * Only the event loop knows of all pending work, an addon's included. So the harness lets go of the loop, and takes
 * hold of it again when Node says that it is empty.
 */
async function untilIdle(start: () => Promise<unknown>): Promise<void> {
  const events: NodeJS.EventEmitter = process
  const held: Handle[] = Object(process)._getActiveHandles()
  const listeners = events.rawListeners('beforeExit') as (() => void)[]
  events.removeAllListeners('beforeExit')
  for (const handle of held) handle.unref?.()
  try {
    let isEvaluated = false
    const idle = new Promise((resolve) => events.once('beforeExit', resolve))
    await Promise.race([idle, start().then(() => (isEvaluated = true))])
    if (!isEvaluated) throw new Error('The script has nothing left to do, but its top-level await never settled')
    await idle
  } finally {
    for (const handle of held) handle.ref?.()
    for (const listener of listeners) events.on('beforeExit', listener)
  }
}
