// The one definition of "the same fault": its kind, and where in whose code it struck.
import { createHash } from 'node:crypto'
import { basename } from 'node:path'
import { cleanupStepIn, isLoadingAddon, isRaisedByJavaScript } from '../host/runtime/node-symbols.js'
import { asSignal } from '../model/ending.js'
import { type Facts, isHang, isQuit, secondLoadIn } from './facts.js'
import { abortIn, allocates, has, namesIn } from './frames.js'
import { heldLoop } from './held-loop.js'

/** What a signature needs to know of files. */
export interface FileNames {
  /** The package that people depend on for a binary or a script. */
  packageOf(file: string): string
  /** Tells one build of a binary from another. */
  buildOf(binary: string): string
  /** The workload or the command, for a fault in no addon. */
  subject: string
}

export const NULL_PAGE = 4096

/** Such as `crash bcrypt!encode_base64`. docs/records.md lists the forms. */
export function signatureOf(facts: Facts, names: FileNames): string {
  const { fault, addon, loaded, stack } = facts
  if (fault.load) return `load ${names.packageOf(fault.load.file)} ${fault.load.problem.code}`
  const packages = [...new Set(loaded?.map(names.packageOf))].sort().join('+')
  // A command's process has its test runner's addons too.
  const whose = (!fault.scene && packages) || names.subject
  if (isQuit(fault)) return addon ? `exit ${placeOf(facts, names)}` : `exit ${whose} from a native thread`
  if (fault.outcome === 'leaked' && fault.report && addon) return `${fault.report.kind} ${placeOf(facts, names)}`
  if (fault.outcome === 'crashed' || fault.report) return unsafeUse(facts, names, whose)
  if (isHang(fault)) {
    if (addon) return `hang ${placeOf(facts, names)}`
    const holder = heldLoop(facts)?.holders[0]
    return holder
      ? `held-open ${holder.file ? names.packageOf(holder.file) : whose} by ${holder.kind}`
      : `hang ${whose}`
  }
  const refused = fault.outcome === (fault.scene ? 'exited' : 'failed') && secondLoadIn(facts)
  if (refused) return `second-load ${names.packageOf(refused.file)}`
  if (fault.thrown !== undefined) return `error ${packages ? `${packages} ` : ''}#${digest(fault.thrown)}`
  if (fault.outcome === 'exited') return `exit ${whose} with ${fault.signal ?? fault.exitCode}`
  if (fault.outcome === 'leaked') return `leak ${whose} at ${fault.phase}`
  return `${fault.outcome} ${stack?.state === 'crashed' ? 'in the JavaScript heap' : whose}`
}

/**
 * Corrupt memory ends in one signal or another, and an instrument may report the same use before it crashes. So all of
 * those are a `crash`, and only an ending that the addon chose is set apart.
 */
function unsafeUse(facts: Facts, names: FileNames, whose: string): string {
  const { fault, stack, addon, isStopping } = facts
  if (stack === null) return `crash ${whose} with ${asSignal(fault.signal) ?? fault.report?.kind}`
  if (stack.fault?.unloaded && stack.fault.library) return `unloaded ${names.packageOf(stack.fault.library)}`
  const inner = addon?.called ?? stack.nativeFrames
  if (allocates(inner) && !fault.report && !stack.fault?.stackOverflow) return 'damaged-heap'
  if (!addon?.isActive) {
    if (isRaisedByJavaScript(namesIn(stack))) return `raised by JavaScript with ${fault.signal}`
    if (isLoadingAddon(namesIn(stack))) return 'crash node while loading an addon'
    const frame = inner.find((one) => one.origin === 'runtime' && !/Abort|Assert|Fatal/.test(one.function ?? 'Abort'))
    return `crash ${frame ? `node!${frame.function}` : basename(inner[0]?.library ?? 'in no library')}`
  }
  if (stack.fault?.stackOverflow) return `stack-overflow ${names.packageOf(addon.binary)}`
  const abort = abortIn(stack)
  if (abort === null) return `crash ${placeOf(facts, names)}`
  // Node-API's calls all fail in a worker that is stopping, so this one mistake shows wherever the stop happens to fall.
  if ((isStopping || fault.phase === 'teardown') && cleanupStepIn(stack.nativeFrames) === null)
    return `${abort === 'abort' ? 'abort' : 'throw'}-while-stopping ${names.packageOf(addon.binary)}`
  return `abort ${placeOf(facts, names)}`
}

/**
 * The function, or in a stripped binary what survives a rebuild: how the addon was entered, what it had called, and an
 * address near null. The build and the offset follow an `@`, to tell apart the places that this leaves alike.
 */
function placeOf({ addon, stack }: Facts, { packageOf, buildOf }: FileNames): string {
  if (!addon || !stack) return ''
  const { binary, frame, called } = addon
  // A compiler splits functions, and numbers the parts and lambdas.
  const name = frame.function?.replace(/ \[clone [^\]]*\]|\.(cold|part|isra|constprop|llvm|lto_priv)[.\w]*|#\d+/g, '')
  if (name) return `${packageOf(binary)}!${name}`
  const callee = called.at(-1)?.origin === 'runtime' ? called.at(-1)?.function : null
  const address = Number(stack.fault?.address ?? NULL_PAGE)
  const details = `${callee ? `, calling ${callee}` : ''}${address < NULL_PAGE ? `, at null+${address}` : ''}`
  return `${packageOf(binary)} in ${entryOf(stack.nativeFrames)}${details} @${buildOf(binary)}+0x${frame.offset?.toString(16)}`
}

function entryOf(frames: NonNullable<Facts['stack']>['nativeFrames']): string {
  if (cleanupStepIn(frames) !== null) return 'cleanup'
  if (has(frames, /^node::binding::DLOpen$/)) return 'loading'
  const caller = frames
    .slice(frames.findIndex(({ origin }) => origin === 'addon'))
    .find(({ origin }) => origin === 'runtime')
  if (caller === undefined) return 'its own code'
  return has(frames, /^(worker|uv__queue_work)$/) ? 'async work' : 'a call'
}

/** Paths and numbers differ from run to run. The rest is hashed, since a message may hold a secret. */
export function digest(message: string): string {
  const general = message.replace(/(?:\w:)?[\\/][^\s'"`]+/g, '/').replace(/0x[\da-f]+|[\da-f-]{16,}|\d+/gi, '0')
  return createHash('sha256').update(general).digest('hex').slice(0, 8)
}

const BUILD = / @(\w+)\+0x\w+$/

/** A signature without its build and offset. */
export const stablePart = (signature: string): string => signature.replace(BUILD, '')

/** Offsets can be compared only within one build of a stripped binary. */
export function isSameFault(one: string, other: string): boolean {
  const [build, otherBuild] = [one, other].map((signature) => BUILD.exec(signature)?.[1])
  return one === other || (build !== otherBuild && stablePart(one) === stablePart(other))
}

/**
 * Whether a fault may be no more than the effect of a misuse of Node-API. One in the addon's own code, or an ending that
 * the addon chose, is a bug of its own.
 */
export function mayFollowMisuse({ fault, stack, addon }: Facts): boolean {
  if (fault.load) return false
  if (fault.outcome !== 'crashed') return !fault.report
  if (stack?.fault?.unloaded || abortIn(stack) !== null || isRaisedByJavaScript(namesIn(stack))) return false
  return !addon?.isActive || addon.called.some(({ origin }) => origin === 'runtime') || allocates(addon.called)
}
