// A cell's main program. When its mode is done it just returns, and Node exits as it would from a user's program.
import { describeError, report } from './channel.js'
import { enterCell } from './identity.js'
import { loadWorkload } from './load.js'
import type { CellSpec } from './protocol.js'
import { ON_DENO } from './runtime.js'

type Play = (spec: CellSpec) => Promise<void>

let anchor: { close(): void } | undefined

/**
 * Node would exit with a call still pending, although an unref'd timer or a native thread may yet settle it. A port
 * holds the loop open without being able to wake it, so the supervisor can tell whether anything else can.
 */
function holdOpen(): void {
  const { port1 } = new (process.getBuiltinModule('node:worker_threads').MessageChannel)()
  // Deno waits only for a port that has a listener.
  if (ON_DENO) port1.on('message', () => {})
  port1.ref()
  anchor = port1
}

async function runMode(spec: CellSpec, play: Play): Promise<void> {
  process.once('beforeExit', holdOpen)
  if (!spec.preload || (await loadWorkload(spec, spec.preload))) await play(spec)
  process.off('beforeExit', holdOpen)
  anchor?.close()
  report({ type: 'finished' })
}

export function runCell(play: Play): void {
  const spec: CellSpec = JSON.parse(process.argv.pop() as string)
  enterCell(spec, null)
  runMode(spec, play).catch((error) => {
    report({ type: 'harness-error', error: describeError(error) })
    process.exit(1)
  })
}
