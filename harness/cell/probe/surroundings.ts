// Changes what a workload sees of the time and of its own place, to show what depends on those.
import { intercept, note, ownPlace } from './state.js'

const MAX_JUMP_MS = 3000

function setThreadId(threadId: number): void {
  Object.assign(process.getBuiltinModule('node:worker_threads'), { threadId })
}

/** Each reading of a clock moves them all on, so that even a coarse clock or a short duration changes. */
export function shiftSurroundings(): void {
  let aheadMs = 0
  const jump = (): number => {
    aheadMs += 1 + Math.floor(Math.random() * MAX_JUMP_MS)
    return aheadMs
  }
  const [wall, monotonic, nanoseconds] = [Date.now, performance.now.bind(performance), process.hrtime.bigint]
  const bigint = (): bigint => nanoseconds() + BigInt(jump()) * 1_000_000n
  function hrtime([seconds, rest]: [number, number] = [0, 0]): [number, number] {
    const passed = bigint() - BigInt(seconds) * 1_000_000_000n - BigInt(rest)
    return [Number(passed / 1_000_000_000n), Number(passed % 1_000_000_000n)]
  }
  Date.now = () => wall() + jump()
  globalThis.Date = new Proxy(Date, {
    construct: (plain, given, maker) => Reflect.construct(plain, given.length > 0 ? given : [Date.now()], maker),
  })
  performance.now = () => monotonic() + jump()
  process.hrtime = Object.assign(hrtime, { bigint })
  setThreadId(process.pid)
  // A package that answers wrongly off the main thread must still be found out, so only the workload is told this.
  Object.defineProperty(process.getBuiltinModule('node:worker_threads'), 'isMainThread', { get: () => !ownPlace() })
}

export function actAsThread(): void {
  const { pid, ppid } = process
  Object.defineProperty(process, 'pid', { get: () => (ownPlace() ? ppid : pid) })
  setThreadId(pid)
}

export function followMainOnly(): void {
  for (const name of ['chdir', 'umask', 'setuid', 'seteuid', 'setgid', 'setegid', 'setgroups', 'initgroups'])
    intercept(process, name, (given) => {
      const place = given.length > 0 ? ownPlace() : null
      if (place) note({ type: 'main-only', what: `process.${name}()`, place })
    })
}
