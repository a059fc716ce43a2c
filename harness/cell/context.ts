import { seededRandom } from '../model/random.js'
import type { WorkloadContext } from '../model/workload.js'
import { report } from './channel.js'
import { ARTIFACT_FOLDER, type CellSpec, monotonicNow, TMP_FOLDER } from './protocol.js'

/** Heartbeats closer together than this are sent as one. The supervisor allows for it. */
export const HEARTBEAT_MS = 20
let lastHeartbeat = 0

/** `repeated` marks a call that an interrupting mode makes for the second time or later. Its metrics are dropped. */
export function createContext(spec: CellSpec, worker: number, iteration: number, repeated: boolean): WorkloadContext {
  return {
    worker,
    iteration,
    random: seededRandom(spec.seed, worker, iteration),
    tmpDir: `${spec.folder}/${spec.tmpFolder ?? TMP_FOLDER}`,
    get artifactDir(): string {
      const folder = `${spec.folder}/${ARTIFACT_FOLDER}`
      process.getBuiltinModule('node:fs').mkdirSync(folder, { recursive: true })
      return folder
    },
    heartbeat,
    pauseTimeout,
    metric(name: string, value: number): void {
      if (typeof name !== 'string' || name === '' || !Number.isFinite(value)) {
        throw new TypeError(`ctx.metric() takes a name and a finite number, not ${String(name)} and ${String(value)}.`)
      }
      if (!repeated) report({ type: 'metric', name, value })
    },
  }
}

export function heartbeat(): void {
  const now = monotonicNow()
  if (now - lastHeartbeat < HEARTBEAT_MS) return
  lastHeartbeat = now
  report({ type: 'heartbeat' })
}

function pauseTimeout<T>(fn: () => T): T {
  const resume = (): void => report({ type: 'pause', change: -1 })
  report({ type: 'pause', change: 1 })
  let pending = false
  try {
    const result = fn()
    pending = typeof Object(result).then === 'function'
    return pending ? (Promise.resolve(result).finally(resume) as T) : result
  } finally {
    if (!pending) resume()
  }
}
