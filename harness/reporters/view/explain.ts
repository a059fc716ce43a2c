import { isAbsolute, join, relative, sep } from 'node:path'
import { counted } from '../../model/quantities.js'
import type { Cause, CellResult, CheckSummary, RunResult } from '../../model/result.js'
import { IN_A_WORKER } from '../../model/uses.js'
import { shellWord } from '../text/shell.js'
import { culpritLine, nextSteps } from './answer.js'
import { type Block, local, said } from './blocks.js'
import { expectationText } from './status.js'
import { fatalStops, isOnlyStopTold } from './sweep.js'

export type Finding = CheckSummary['findings'][number]

/** Who is at fault, when it matters and what to do, and then why. */
export function explanation(cell: CellResult, cause: Cause | null = cell.cause): Block[] {
  const outcomes = Object.entries(cell.trials.outcomes)
  const faultKinds = outcomes.filter(([outcome]) => outcome !== 'passed').length
  const excuse = cell.outcome === 'skipped' ? null : cell.excused
  const isDeclared = cell.expected.outcome !== 'passed' && cell.outcome !== 'skipped'
  return [
    ...culpritLine(cell),
    ...said(excuse, 'Does not fail the run'),
    // The excuse for a stop during loading names that condition itself.
    ...(excuse && cause?.condition === 'stopped-while-loading' ? [] : when(cause)),
    ...nextSteps(cell),
    ...workaroundOf(cause, Boolean(cell.advice?.now)),
    ...said(cell.mismatch, 'Not as expected'),
    ...said(isDeclared ? expectationText(cell.expected) : null, 'Expected'),
    ...said(!cell.ok && cell.outcome === 'skipped' ? 'A skip counts as a failure under --no-skips.' : null),
    ...diagnosis(cause),
    ...(isOnlyStopTold(cell, cause) ? [] : fatalStops(cell)),
    ...said(faultKinds > 1 ? outcomes.map(([outcome, count]) => `${count} ${outcome}`).join(', ') : null, 'Trials'),
    ...local(said(cell.keptFolder, 'Working folder')),
  ]
}

/** The commands that show a fault again: the standalone script if `check` wrote one, and the cell itself. */
export function repetition(
  cell: CellResult,
  run: RunResult,
  finding: Finding | undefined = findingOf(cell, run),
): Block[] {
  const reproduction = finding?.reproduction
  return [...(reproduction ? [reproductionBlock(reproduction, run)] : []), againBlock(cell, run)]
}

/** Whether a finding is about the trial that a cell presents. A cell's other trials may have had other causes. */
export function explains({ cells, cause }: Finding, cell: CellResult): boolean {
  return cells.includes(cell.id) && (cell.cause === null || cell.cause.code === cause.code)
}

function findingOf(cell: CellResult, run: RunResult): Finding | undefined {
  return run.check?.findings.find((finding) => explains(finding, cell))
}

/** A path as the user would type it here. */
export function nearPath(path: string): string {
  const near = relative(process.cwd(), path)
  if (near.split(sep)[0] === '..' || isAbsolute(near)) return path
  return near === '' || near.startsWith('-') ? `.${sep}${near}` : near
}

export function causeBlocks(cause: Cause): Block[] {
  return [...when(cause), ...workaroundOf(cause, false), ...diagnosis(cause)]
}

function when(cause: Cause | null): Block[] {
  return said(cause?.condition && `${IN_A_WORKER[cause.condition]}.`, 'When')
}

function workaroundOf(cause: Cause | null, isSecond: boolean): Block[] {
  const { text, tested } = cause?.workaround ?? {}
  return said(text, `${isSecond ? 'Other workaround' : 'Workaround'} (${tested ? 'tested in this run' : 'not tested'})`)
}

function diagnosis(cause: Cause | null): Block[] {
  if (cause === null) return []
  const { code, evidence, suspected, remedy } = cause
  return [
    ...said(evidence || 'no evidence', `${suspected ? 'Suspected cause' : 'Cause'} (${code})`),
    ...said(remedy, suspected ? 'Fix, if that is the cause' : 'Fix'),
  ]
}

type Reproduction = NonNullable<Finding['reproduction']>

export function reproductionLabel({ failures, runs }: Reproduction): string {
  return `Reproduction (${failures > 0 ? '' : 'unconfirmed: '}failed ${failures} of ${counted(runs, 'run')})`
}

function reproductionBlock(reproduction: Reproduction, run: RunResult): Block {
  const { file, runWith = ['node'] } = reproduction
  const words = [...runWith, nearPath(join(run.folder ?? '.', file))].map(shellWord)
  return { kind: 'command', label: reproductionLabel(reproduction), words }
}

/** For a reader who lacks the run folder. */
export function againByFlags({ backend, mode, workload }: CellResult, { check, seed }: RunResult): Block {
  const flags = [
    ...(check ? [] : ['--backend', backend]),
    '--mode',
    mode,
    '--workload',
    workload,
    '--seed',
    String(seed),
  ]
  return { kind: 'command', label: 'Again, by adding to the same command', words: flags.map(shellWord) }
}

function againBlock(cell: CellResult, run: RunResult): Block {
  if (run.folder === null) return againByFlags(cell, run)
  const words = [
    'npx',
    'isomatrix',
    'replay',
    nearPath(run.folder),
    ...(cell.id.startsWith('-') ? ['--'] : []),
    cell.id,
  ]
  return { kind: 'command', label: 'Again', words: words.map(shellWord) }
}
