import { isAbsolute, join, relative, sep } from 'node:path'
import { counted } from '../../model/quantities.js'
import type { Cause, CellResult, CheckSummary, RunResult } from '../../model/result.js'
import { IN_A_WORKER } from '../../model/uses.js'
import { shellWord } from '../text/shell.js'
import { answer } from './answer.js'
import { type Block, said } from './blocks.js'
import { faultAddressText } from './evidence.js'
import { expectationText } from './status.js'
import { fatalStops } from './sweep.js'

export type Finding = CheckSummary['findings'][number]

/** Why a cell ended as it did, and what to do, the most useful line first. */
export function explanation(cell: CellResult, cause: Cause | null = cell.cause): Block[] {
  const outcomes = Object.entries(cell.trials.outcomes)
  const faultKinds = outcomes.filter(([outcome]) => outcome !== 'passed').length
  const isDeclared = cell.expected.outcome !== 'passed' && cell.outcome !== 'skipped'
  return [
    ...said(cell.outcome === 'skipped' ? null : cell.excused, 'Does not fail the run'),
    ...answer(cell),
    ...said(cell.mismatch, 'Not as expected'),
    ...said(isDeclared ? expectationText(cell.expected) : null, 'Expected'),
    ...said(!cell.ok && cell.outcome === 'skipped' ? 'A skip counts as a failure under --no-skips.' : null),
    ...said(faultAddressText(cell)),
    ...fatalStops(cell),
    ...said(faultKinds > 1 ? outcomes.map(([outcome, count]) => `${count} ${outcome}`).join(', ') : null, 'Trials'),
    ...(cause === null ? [] : causeBlocks(cause)),
    ...said(cell.keptFolder, 'Working folder'),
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

export function causeBlocks({ code, evidence, suspected, condition, remedy, workaround }: Cause): Block[] {
  return [
    ...said(evidence || 'no evidence', `${suspected ? 'Suspected cause' : 'Cause'} (${code})`),
    ...said(condition && `It strikes ${IN_A_WORKER[condition]}.`, 'Condition'),
    ...said(remedy, suspected ? 'Fix, if that is the cause' : 'Fix'),
    ...said(workaround?.text, `Workaround (${workaround?.tested ? 'tested in this run' : 'not tested'})`),
  ]
}

function reproductionBlock(
  { file, failures, runs, runWith = ['node'] }: NonNullable<Finding['reproduction']>,
  run: RunResult,
): Block {
  const rate = failures > 0 ? `failed ${failures} of` : 'unconfirmed: failed 0 of'
  const script = nearPath(join(run.folder ?? '.', file))
  return {
    kind: 'command',
    label: `Reproduction (${rate} ${counted(runs, 'run')})`,
    words: [...runWith, script].map(shellWord),
  }
}

function againBlock({ id, backend, mode, workload }: CellResult, { folder, seed }: RunResult): Block {
  if (folder === null) {
    const flags = ['--backend', backend, '--mode', mode, '--workload', workload, '--seed', String(seed)]
    return { kind: 'command', label: 'Again, by adding to the same command', words: flags.map(shellWord) }
  }
  const words = ['npx', 'isomatrix', 'replay', nearPath(folder), ...(id.startsWith('-') ? ['--'] : []), id]
  return { kind: 'command', label: 'Again', words: words.map(shellWord) }
}
