import { LOAD, type Target } from '../../diagnose/target.js'
import type { Cell } from '../../model/cell.js'
import type { TrialResult } from '../../model/trial.js'
import { findNativeCode, hasInstallScripts, type MissingBinary } from '../native-code.js'
import { ALLOW_SCRIPTS, noBinary } from './no-binary.js'
import { printable } from './text.js'

const MAX_LINES = 12

/** What to tell a user whose target or workload fails to load, even on a main thread. */
export function cannotLoad(
  target: Target,
  cell: Cell,
  trial: TrialResult,
  missingBinary: MissingBinary | null,
): string {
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
  const lines = [
    `${isTarget ? target.specifier : `The workload ${workload.file}`} cannot be loaded${on}, even on a main thread: ${fault?.message}`,
    ...indented(saidLines),
    ...stackLines(trial),
    adviceFor(target, cell, trial, missingBinary),
  ]
  return printable(lines.join('\n'))
}

function stackLines({ stacks }: TrialResult): string[] {
  const stack =
    stacks.find(({ state }) => state === 'crashed') ?? stacks.find(({ thread }) => thread === 'main') ?? stacks[0]
  const titled = (title: string, frames: string[] = []) => (frames.length > 0 ? [title, ...indented(frames)] : [])
  return [...titled('Native stack:', stack?.frames), ...titled('JavaScript stack:', stack?.jsFrames)]
}

function adviceFor(target: Target, cell: Cell, trial: TrialResult, missingBinary: MissingBinary | null): string {
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  const loadErrors = [trial.main, ...trial.workers].flatMap((thread) => thread?.loadErrors ?? [])
  const evidence = [fault?.message, fault?.detail, trial.stderr, ...loadErrors.map(({ message }) => message)].join('\n')
  const builtWith = sanitizerNamedIn(evidence)
  if (builtWith !== null && builtWith !== cell.sanitizer) {
    return `It was built with -fsanitize=${builtWith}, so check it with --sanitizer ${builtWith}.`
  }
  if (missingBinary) return noBinary(target, missingBinary)
  if (fault?.outcome !== 'failed') return 'This happens while it loads, before any parallel use. Fix that fault first.'
  if (cell.workload.name !== LOAD) {
    const companion = target.origin === 'registry' && /Cannot find (?:module|package)/.test(evidence)
    return `Fix the workload.${companion ? ' To install another package beside the target, add --with name@version.' : ''}`
  }
  if (target.scriptsSkipped && findNativeCode(target).folders.some(hasInstallScripts)) return ALLOW_SCRIPTS
  if (target.origin === 'registry')
    return `It is freshly installed, so this version may not support ${cell.runtime.label}.`
  if (loadErrors.length === 0) return 'Fix the cause of that error, and check again.'
  return `The binary does not suit ${cell.runtime.label} on this machine. Build or install one that does.`
}

/** The sanitizer whose runtime library the loader says is missing. A sanitizer's own report does not match. */
function sanitizerNamedIn(text: string): 'address' | 'thread' | null {
  if (/undefined symbol: __asan_|ASan runtime does not come first|libasan\.so[.\d]*: cannot/.test(text))
    return 'address'
  return /undefined symbol: __tsan_|libtsan\.so[.\d]*: cannot/.test(text) ? 'thread' : null
}

function indented(lines: string[]): string[] {
  return lines.slice(0, MAX_LINES).map((line) => `  ${line}`)
}
