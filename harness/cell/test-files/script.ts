// Runs a plain script as `node script.js` would: as the main module, until it has nothing left to do.
import { nextTurn } from '../timers.js'
import { evaluate, type Prepare, type TestFile } from './run.js'

interface Handle {
  ref?(): void
  unref?(): void
}

const EXITED = new Error('The script called process.exit(), which ends only this run of it.')
const STUCK = 'The script has nothing left to do, but its top-level await never settled'

export function openScript(script: TestFile): Prepare {
  // A script may compare this with its own path, to see whether it is the main module.
  process.argv[1] = script.source
  return async () => async () => {
    const exit = catchExit()
    try {
      await untilIdle(() => evaluate(script, true), exit.called)
    } catch (error) {
      if (error !== EXITED) throw error
    } finally {
      await exit.restore()
    }
    const code = exit.code() ?? Number(process.exitCode ?? 0)
    process.exitCode = 0
    if (code === 0) return undefined
    throw new Error(`The script ended with exit code ${code}`)
  }
}

/** A real exit would end the worker, or the whole cell. This one throws, to stop the code that called it. */
function catchExit(): { called: Promise<unknown>; code(): number | null; restore(): Promise<void> } {
  const { exit } = process
  let code: number | null = null
  const ignore = (error: unknown): void => {
    if (error !== EXITED) throw error
  }
  const called = new Promise((resolve) => {
    process.exit = (given) => {
      if (code === null) process.on('uncaughtException', ignore)
      code ??= Number(given ?? process.exitCode ?? 0)
      resolve(null)
      throw EXITED
    }
  })
  async function restore(): Promise<void> {
    // By the next turn the error has been through the script's own handlers.
    await nextTurn()
    process.off('uncaughtException', ignore)
    process.exit = exit
  }
  return { called, code: () => code, restore }
}

/**
 * Only the event loop knows of all pending work, an addon's included. So the harness lets go of the loop, and takes
 * hold of it again when Node says that it is empty.
 */
async function untilIdle(start: () => Promise<unknown>, exited: Promise<unknown>): Promise<void> {
  const events: NodeJS.EventEmitter = process
  const held: Handle[] = Object(process)._getActiveHandles()
  const listeners = events.rawListeners('beforeExit') as (() => void)[]
  events.removeAllListeners('beforeExit')
  let onIdle = (): void => {}
  const idle = new Promise<void>((resolve) => {
    onIdle = resolve
  })
  events.once('beforeExit', onIdle)
  for (const handle of held) handle.unref?.()
  try {
    const stuck = idle.then(() => Promise.reject(new Error(STUCK)))
    await Promise.race([stuck, exited, start()])
    await Promise.race([idle, exited])
  } finally {
    events.off('beforeExit', onIdle)
    for (const handle of held) handle.ref?.()
    for (const listener of listeners) events.on('beforeExit', listener)
  }
}
