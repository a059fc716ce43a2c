import { basename } from 'node:path'
import type { Cell } from '../model/cell.js'
import { HarnessError, UsageError } from '../model/errors.js'
import type { TrialResult } from '../model/trial.js'
import type { Lab } from './lab.js'
import { LOAD } from './load-workload.js'
import type { Target } from './target.js'

export interface Preflight {
  /** The native binaries that the serial runs loaded. */
  binaries: string[]
  /** How long each workload's serial run took, by name. */
  serialMs: Record<string, number>
  notices: string[]
}

const SCRIPTS_HINT = 'Its install scripts were not run. If it builds or downloads a binary, add --allow-scripts.'

/** Runs each workload once on a main thread, `load` first. What cannot load there would only fill a grid with noise. */
export async function preflight(target: Target, serialCells: Cell[], lab: Lab): Promise<Preflight> {
  const trials: [string, TrialResult][] = []
  for (const cell of serialCells) {
    const trial = await lab.run(cell, 0)
    if (trial.outcome === 'harness-error') throw new HarnessError(`Cannot run ${cell.id}: ${trial.message}`)
    if (trial.faults.some(({ phase }) => phase === 'load')) throw new UsageError(cannotLoad(target, cell, trial))
    trials.push([cell.workload.name, trial])
  }
  const threads = trials.flatMap(([, { main, workers }]) => (main ? [main, ...workers] : workers))
  const binaries = [...new Set(threads.flatMap((thread) => thread.binaries))]
  const refused = threads.flatMap((thread) => thread.loadErrors)[0]
  const notices = trials
    .filter(([name, trial]) => name !== LOAD && trial.outcome === 'failed')
    .map(([name]) => `The workload "${name}" fails even serially, so its other cells say nothing about parallel use.`)
  if (binaries.length === 0) {
    const why = refused ? ` It tried ${basename(refused.file)}: ${refused.message.split('\n')[0]}` : ''
    const hint = target.scriptsSkipped ? ` ${SCRIPTS_HINT}` : ''
    notices.push(`${target.specifier} loaded no native code, so only its JavaScript was checked.${why}${hint}`)
  }
  const serialMs = Object.fromEntries(trials.map(([name, trial]) => [name, trial.durationMs]))
  return { binaries, serialMs, notices }
}

function cannotLoad(target: Target, { workload, runtime }: Cell, trial: TrialResult): string {
  const isTarget = workload.name === LOAD
  const fault = trial.faults.find(({ phase }) => phase === 'load')
  const said = fault?.outcome === 'failed' ? (fault.detail ?? '').split(/\n\s+at /)[0] : trial.stderr
  const lines = [
    `${isTarget ? target.specifier : `The workload ${workload.file}`} cannot be loaded, even on a main thread: ${fault?.message}`,
    ...(said ?? '')
      .split('\n')
      .filter(
        (line) =>
          line.trim() !== '' &&
          !(isTarget && line.includes(workload.file)) &&
          !fault?.message.includes(line.replace(/^\w*Error: /, '').trim()),
      )
      .slice(0, 12)
      .map((line) => `  ${line}`),
    adviceFor(target, isTarget, runtime.label),
  ]
  // The package wrote part of this, and it goes straight to a terminal.
  return lines.join('\n').replace(/[^\P{Cc}\n\t]/gu, '?')
}

function adviceFor(target: Target, isTarget: boolean, runtime: string): string {
  if (!isTarget) return 'Fix the workload. If it needs another package beside a name@version, add --with name@version.'
  return target.scriptsSkipped ? SCRIPTS_HINT : `Rebuild or reinstall it for ${runtime}.`
}
