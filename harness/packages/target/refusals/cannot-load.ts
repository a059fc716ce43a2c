import { hasInstallScripts } from '../../../installed/native-files.js'
import { type Cell, sanitizersOf } from '../../../model/cell.js'
import { LoadFaultError, UsageError } from '../../../model/errors.js'
import { LOAD, type Target } from '../../../model/target.js'
import type { TrialResult } from '../../../model/trial.js'
import { visible } from '../../../reporters/text/escape.js'
import { threadsOf } from '../../../verdict/facts.js'
import { findNativeCode, type PackageWithoutBinary } from '../native-code.js'
import { ALLOW_SCRIPTS, explainLoad, NoBinaryError, noBinary } from './no-binary.js'

const MAX_LINES = 12

/** With the serial cell that showed the fault. */
export class TargetLoadFault extends LoadFaultError {
  readonly target: Target
  readonly cell: Cell

  constructor(message: string, target: Target, cell: Cell) {
    super(message)
    this.target = target
    this.cell = cell
  }
}

/**
 * The error for a target or workload that fails to load, even on a main thread. A crash, a hang or an exit is its fault.
 * What merely throws, lacks its binary or needs a sanitizer's runtime cannot be checked as it was given.
 */
export function cannotLoad(
  target: Target,
  cell: Cell,
  trial: TrialResult,
  missingBinary: PackageWithoutBinary | null,
): LoadFaultError | UsageError {
  const { workload } = cell
  const isTarget = workload.name === LOAD
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  const said = fault?.outcome === 'failed' ? (fault.detail ?? '').split(/\n\s+at /)[0] : trial.stderr
  const saidLines = (said ?? '')
    .split('\n')
    .filter(
      (line) =>
        line.trim() !== '' &&
        !(isTarget && line.includes(workload.file)) &&
        !fault?.message.includes(line.replace(/^\w*Error: /, '').trim()),
    )
  const on = cell.runtime.path === process.execPath ? '' : ` on ${cell.runtime.label}`
  const [headline, ...more] = (fault?.message ?? '').split('\n')
  const builtWith = sanitizerNamedIn(evidenceOf(trial))
  const needsSanitizer = builtWith !== null && !sanitizersOf(cell).includes(builtWith)
  const isFault = !onlyThrows(trial) && !needsSanitizer && (missingBinary === null || fault?.outcome === 'crashed')
  const advice = needsSanitizer
    ? `It was built with -fsanitize=${builtWith}, so check it with --sanitizer ${builtWith}.`
    : fault?.load && !missingBinary
      ? explainLoad(target, fault.load)
      : isFault
        ? 'This happens while it loads, before any parallel use. Fix that fault first.'
        : adviceFor(target, cell, trial, missingBinary)
  const lines = [
    `${isTarget ? target.specifier : `The workload ${workload.file}`} cannot be loaded${on}, even on a main thread: ${headline}`,
    ...indented(more),
    ...indented(saidLines),
    ...stackLines(trial),
  ]
  const message = [...lines.map(visible), advice].join('\n')
  if (isFault) return new TargetLoadFault(message, target, cell)
  return missingBinary && !needsSanitizer ? new NoBinaryError(message) : new UsageError(message)
}

/** A sanitizer's report is `failed` too, but it is about the whole cell and not one thread. */
export function onlyThrows({ faults }: TrialResult): boolean {
  return (
    faults.length > 0 &&
    faults.every(({ outcome, inMain, worker }) => outcome === 'failed' && (inMain || worker !== null))
  )
}

const loadErrorsOf = (trial: TrialResult) => threadsOf(trial).flatMap(({ loadErrors }) => loadErrors)

function evidenceOf(trial: TrialResult): string {
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  return [fault?.message, fault?.detail, trial.stderr, ...loadErrorsOf(trial).map(({ message }) => message)].join('\n')
}

function stackLines({ stacks }: TrialResult): string[] {
  const stack =
    stacks.find(({ state }) => state === 'crashed') ?? stacks.find(({ worker }) => worker === null) ?? stacks[0]
  const titled = (title: string, frames: string[] = []) => (frames.length > 0 ? [title, ...indented(frames)] : [])
  return [...titled('Native stack:', stack?.frames), ...titled('JavaScript stack:', stack?.jsFrames)]
}

function adviceFor(target: Target, cell: Cell, trial: TrialResult, missingBinary: PackageWithoutBinary | null): string {
  if (missingBinary) return noBinary(target, missingBinary)
  if (cell.workload.name !== LOAD) {
    const companion = target.origin === 'registry' && /Cannot find (?:module|package)/.test(evidenceOf(trial))
    return `Fix the workload.${companion ? ' To install another package beside the target, add --with name@version.' : ''}`
  }
  if (target.scriptsSkipped && findNativeCode(target).folders.some(hasInstallScripts)) return ALLOW_SCRIPTS
  if (target.origin === 'registry')
    return `It is freshly installed, so this version may not support ${cell.runtime.label}.`
  if (loadErrorsOf(trial).length === 0) return 'Fix the cause of that error, and check again.'
  return `The binary does not suit ${cell.runtime.label} on this machine. Build or install one that does.`
}

/** The sanitizer whose runtime library the loader says is missing. A sanitizer's own report does not match. */
function sanitizerNamedIn(text: string): 'address' | 'thread' | null {
  if (/undefined symbol: __asan_|ASan runtime does not come first|libasan\.so[.\d]*: cannot/.test(text))
    return 'address'
  return /undefined symbol: __tsan_|libtsan\.so[.\d]*: cannot/.test(text) ? 'thread' : null
}

/** The gutter keeps a package's lines from passing for ours. */
function indented(lines: string[]): string[] {
  return lines.slice(0, MAX_LINES).map((line) => `  │ ${line}`)
}
