// Starts a command on the runner's own terminal where there is no warden. It shares our process group, so its
// processes are known only by descent.
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { endingOf } from '../model/ending.js'
import { HarnessError } from '../model/errors.js'
import type { CellOutput, CellProcesses, HostEvent, Launch } from './host.js'
import { SYSTEM } from './system.js'

export function startAttached(launch: Launch, listener: (event: HostEvent) => void): CellProcesses {
  const { argv, env, cwd = process.cwd() } = launch
  const [argv0 = '', ...rest] = argv
  const options = { argv0, env, cwd, extendEnv: false, reject: false, stdio: 'inherit', cleanup: false } as const
  const child = execa(launch.program ?? argv0, rest, options)
  const { pid } = child
  let running = pid !== undefined
  /** Descendants that are being ended, with their births. They stay known when their parent has died. */
  const doomed = new Map<number, string | null>()

  const list = (): number[] => {
    const known = [...doomed].filter(([one, birth]) => birth !== null && SYSTEM.birthOf(one) === birth)
    const roots = [...(running ? [Number(pid)] : []), ...known.map(([one]) => one)]
    return roots.length === 0 ? [] : [...roots, ...SYSTEM.descendantsOf(roots)]
  }
  const signalAll = (signal: NodeJS.Signals): void => {
    for (const one of list()) {
      if (one !== pid) doomed.set(one, SYSTEM.birthOf(one))
      send(one, signal)
    }
  }

  async function watch(): Promise<CellOutput> {
    if (pid === undefined) throw new HarnessError(`Could not start the command: ${(await child).shortMessage}`)
    listener({ event: 'started', pid, traced: false, fixedAddresses: false })
    const { exitCode = null, signal = null } = await child
    running = false
    listener({ event: 'exit', pid, ...endingOf(exitCode, signal), peakBytes: 0 })
    while (list().length > 0) await sleep(20)
    return { stdout: '', stderr: '' }
  }

  return {
    done: watch(),
    list: async () => list(),
    snapshot: async () => [],
    terminate: () => signalAll('SIGTERM'),
    kill: () => signalAll('SIGKILL'),
    deliver: (signal) => void (running && signal !== null && send(Number(pid), signal)),
    release: () => {},
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal)
  } catch {
    // It has just ended.
  }
}
