// Starts a command on the runner's own terminal where there is no warden. It shares our process group, so its
// processes are known only by descent.
import { execa } from 'execa'
import { endingOf } from '../../model/ending.js'
import { HarnessError } from '../../model/errors.js'
import type { CellOutput, CellProcesses, HostEvent, Launch } from '../host.js'
import { SYSTEM } from '../system.js'
import { endTree } from '../windows.js'
import { ownName } from './cell.js'
import type { KnownProcess } from './protocol.js'
import { descendantsOf, knownProcess, ProcessTree, send } from './tree.js'

/** `guard` is told which processes to end, with their descendants, if the runner dies. */
export function startAttached(
  launch: Launch,
  listener: (event: HostEvent) => void,
  guard: (processes: KnownProcess[]) => void,
): CellProcesses {
  const { argv, env, cwd = process.cwd() } = launch
  const [argv0 = '', ...rest] = argv
  const options = { env, cwd, extendEnv: false, reject: false, stdio: 'inherit', cleanup: false } as const
  const child = execa(launch.program ?? argv0, rest, { ...options, ...ownName(argv0), windowsHide: false })
  const { pid } = child
  let running = pid !== undefined
  const tree = new ProcessTree(pid === undefined ? [] : [knownProcess(pid)])
  guard(tree.members)

  const list = (): number[] => {
    const roots = running ? [Number(pid)] : tree.living()
    return SYSTEM.listsCheaply && roots.length > 0 ? [...roots, ...descendantsOf(roots)] : roots
  }
  const signalAll = (signal: NodeJS.Signals): void => {
    if (running && !SYSTEM.hasSignals) endTree(Number(pid))
    const isInTree = tree.living().includes(Number(pid))
    tree.signal(signal)
    if (running && !isInTree) send(Number(pid), signal)
    guard(tree.members)
  }

  async function watch(): Promise<CellOutput> {
    if (pid === undefined) throw new HarnessError(`Could not start the command: ${(await child).shortMessage}`)
    listener({ event: 'started', pid, traced: false, fixedAddresses: false })
    const { exitCode = null, signal = null } = await child
    running = false
    listener({ event: 'exit', pid, ...endingOf(exitCode, signal), peakBytes: 0 })
    await tree.ended()
    return { stdout: '', stderr: '' }
  }

  return {
    done: watch(),
    list: async () => list(),
    snapshot: async () => [],
    terminate: () => signalAll('SIGTERM'),
    kill: () => signalAll('SIGKILL'),
    // On Windows every interrupt comes from the console, which has told the command too.
    deliver: (signal) => void (running && signal !== null && SYSTEM.hasSignals && send(Number(pid), signal)),
    release: () => {},
  }
}
