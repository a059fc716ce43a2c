// What this process inherited, which Node changes as it starts: it marks descriptors close-on-exec, stops ignoring
// signals and raises the soft limit on open files. No code of ours can run before Node, since npm makes its Windows
// shims from the bin file's `#!` line. So the state is worked out from the marks that Node leaves, and from the parent.
import { constants } from 'node:os'
import { isatty } from 'node:tty'
import { processHelperFile } from '../binaries.js'
import { accessModeOf, field, readProc, targetsOf } from './proc.js'
import type { Inherited } from './warden-protocol.js'

const { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGPIPE, SIGXFSZ, SIGTTOU } = constants.signals
/** Node gives these an action whatever they had, which leaves no mark. */
const OVERWRITTEN = [SIGINT, SIGTERM, SIGUSR1, SIGPIPE, SIGXFSZ]
const SHELLS = ['sh', 'ash', 'bash', 'dash', 'ksh', 'mksh', 'zsh']

let state: Inherited = { descriptors: [], ignoredSignals: [], openFiles: null }

/** Empty unless `noteInherited` was called. */
export const inherited = (): Inherited => state

/** Must be called before this process opens a stream or listens for a signal. */
export function noteInherited(): void {
  if (process.platform === 'linux')
    state = { descriptors: descriptors(), ignoredSignals: ignoredSignals(), openFiles: openFiles() }
}

/** All but those of Node's event loops. Make's pipe has both ends here as theirs do, but the parent holds it too. */
function descriptors(): number[] {
  const open = targetsOf('self')
  const parents = new Set(targetsOf(process.ppid).values())
  const isOwnPipe = (descriptor: number, target: string): boolean =>
    target.startsWith('pipe:') &&
    !parents.has(target) &&
    [...open].some(
      ([other, same]) => same === target && accessModeOf('self', other) !== accessModeOf('self', descriptor),
    )
  const isNodes = (descriptor: number, target: string): boolean =>
    /^anon_inode:\[(eventpoll|eventfd|io_uring)]$/.test(target) || isOwnPipe(descriptor, target)
  return [...open]
    .flatMap(([descriptor, target]) => (descriptor < 3 || isNodes(descriptor, target) ? [] : descriptor))
    .sort((a, b) => a - b)
}

function ignoredSignals(): number[] {
  const reset = signalsReset()
  // A script's `command &` has both keyboard signals ignored, and no terminal for its input.
  const isInBackground = reset.includes(SIGQUIT) && !isatty(0)
  const scripts = ignoredByScript().filter((signal) => signal === SIGHUP || OVERWRITTEN.includes(signal))
  return [...new Set([...reset, ...scripts, ...(isInBackground ? [SIGINT] : [])])]
}

/** Node sets a signal back to its default action only if it was ignored. */
function signalsReset(): number[] {
  const file = processHelperFile()
  const helper = { exports: {} as { signalsReset(): number[] } }
  if (file === null) return []
  try {
    process.dlopen(helper, file)
    return helper.exports.signalsReset()
  } catch {
    // The command must run even where addons cannot be loaded.
    return []
  }
}

/** A script's shell hands on what it ignores. Other parents, and a shell with job control, ignore some for themselves. */
function ignoredByScript(): number[] {
  const status = `${process.ppid}/status`
  if (!SHELLS.includes(fieldOf(status, 'Name'))) return []
  const mask = BigInt(`0x0${fieldOf(status, 'SigIgn')}`)
  const ignored = Object.values(constants.signals).filter((signal) => (mask >> BigInt(signal - 1)) & 1n)
  return ignored.includes(SIGTTOU) ? [] : ignored
}

/** The parent's soft limit, unless the hard limits show that they were set anew in between. */
function openFiles(): number | null {
  const limitsOf = (pid: number | 'self'): string[] =>
    /^Max open files +(\d+) +(\d+)/m.exec(readProc(`${pid}/limits`))?.slice(1) ?? []
  const [soft, hard] = limitsOf(process.ppid)
  return soft !== undefined && hard === limitsOf('self')[1] ? Number(soft) : null
}

const fieldOf = (file: string, name: string): string => field(readProc(file), name)
