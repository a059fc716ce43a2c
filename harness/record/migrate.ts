// The one place that knows how earlier releases stored a run. All other code sees today's shapes.
import type { Cell } from '../model/cell.js'
import type { Cause, Finding, Fix } from '../model/finding.js'
import type { CellResult, CheckSummary, RunResult, ScanEntry } from '../model/result.js'
import type { NativeFrame, Stack } from '../model/stack.js'
import type { TrialResult } from '../model/trial.js'
import { USE_IDS, USES } from '../model/uses.js'
import { signTrial } from '../trial/sign.js'
import { factsOf, isFault, needOf } from '../verdict/facts.js'
import { joinFindings } from './join-findings.js'
import type { RecordLine } from './layout.js'

type StoredCell = Cell & { exploratory?: boolean; preload?: string; enough?: Cell['stopAfter'] }
type Stored<Today> = Partial<Today> & Today

export function migrateCell({ exploratory, preload, enough, ...cell }: StoredCell): Cell {
  const { whileLoading, outsideUses } = cell.excuses ?? {}
  return {
    ...cell,
    // There were excuses for other faults too, which now fail a run.
    ...(cell.excuses && { excuses: { ...(whileLoading && { whileLoading }), ...(outsideUses && { outsideUses }) } }),
    ...(exploratory !== undefined && { alwaysBaseline: exploratory, compareIfPossible: exploratory }),
    ...(enough !== undefined && { stopAfter: enough }),
    ...(preload !== undefined && { mainLoadsFirst: preload }),
  }
}

/** A recorded cell, with what earlier releases did not store taken from the cell that is planned now. */
export function withUnrecorded(recorded: Cell, { expectedSerially, excuses, chosenForUser, target }: Cell): Cell {
  return { expectedSerially, excuses, chosenForUser, target, ...recorded }
}

/** Takes a record's lines in order. Of a cell's trials that ended alike, only the first has the stacks to sign them by. */
export function createLineMigrator(): (line: RecordLine) => RecordLine {
  const signatures = new Map<string, string>()
  return (line) => {
    if (line.type === 'cell-end') return { ...line, result: migrateCellResult(line.result) }
    if (line.type !== 'trial-end') return line
    const trial = migrateTrial(line.cell, line.result)
    if (trial === line.result) return line
    const faults = trial.faults.map((fault) => {
      const ending = `${line.cell} ${fault.outcome} ${fault.signal}`
      if (trial.main !== null || !signatures.has(ending)) signatures.set(ending, fault.signature)
      return { ...fault, signature: signatures.get(ending) as string }
    })
    return { ...line, result: { ...trial, faults } }
  }
}

export function migrateResult(result: RunResult): RunResult {
  if (result.findings !== undefined) return result
  const cells = result.cells.map(migrateCellResult)
  const withSignatures = <Summary extends CheckSummary>(summary: Summary): Summary => ({
    ...{ targetArguments: [summary.target], esModule: true, owners: [] },
    ...summary,
    findings: summary.findings.map((found) => ({
      ...found,
      cause: migrateCause(found.cause),
      signature: leadFault(cells.find(({ id }) => id === found.cells[0]))?.signature ?? found.cause.code,
    })),
    uses: summary.uses.map((answer) => ({
      ...{ id: USE_IDS.find((id) => USES[id].title === answer.use), condition: null },
      ...answer,
    })),
  })
  const check = result.check && withSignatures(result.check)
  const scan = result.scan?.map(
    (entry): ScanEntry => ({ ...{ brokenWorkload: null, runtimeProblems: [] }, ...withSignatures(entry) }),
  )
  const stated = [check ?? [], scan ?? []].flat().flatMap(({ findings }) => findings)
  const findings = cells.flatMap((cell) => {
    const trials = cell.byCulprit?.map((trial) => ({ ...cell, ...migrateTrial(cell.id, trial), metrics: {} })) ?? [cell]
    return trials.flatMap((trial) => findingOf(trial, stated) ?? [])
  })
  // A check also stated causes that only the trials which no cell presents had shown.
  const hidden = stated
    .filter(({ cause }) => cause.code !== 'unknown' && !findings.some((found) => found.cause?.code === cause.code))
    .flatMap(({ cause, cells: ids, reproduction }) => {
      const other = findings.find((found) => ids.includes(found.cells[0] as string))
      const example = other && { ...other.example, stacks: [], stdout: '', stderr: '' }
      return other && example ? { ...other, signature: cause.code, cause, cells: ids, reproduction, example } : []
    })
  return { ...result, cells, check, ...(scan && { scan }), findings: joinFindings([...findings, ...hidden]) }
}

const leadFault = (cell: CellResult | undefined) =>
  cell?.faults.find(({ message }) => message === cell.message) ?? cell?.faults[0]

function findingOf(cell: CellResult & { count?: number }, stated: CheckSummary['findings']): Finding | null {
  const fault = leadFault(cell)
  if (fault === undefined || !isFault(fault)) return null
  const facts = factsOf(fault, cell, cell.mode)
  const { passed = 0, skipped = 0 } = cell.trials.outcomes
  const count = cell.count ?? cell.trials.total - passed - skipped
  const { now, next = null } = cell.advice ?? {}
  const workaround = cell.cause?.workaround
  const fixes: Fix[] = [
    ...(now ? [{ kind: 'setting' as const, ...now, tried: null }] : []),
    ...(workaround
      ? [
          {
            kind: 'code' as const,
            text: workaround.text,
            tried: null,
            ...(workaround.tested && { confirmed: true as const }),
          },
        ]
      : []),
  ]
  const own = stated.find(
    ({ cells, cause }) => cells.includes(cell.id) && cause.code === (cell.cause?.code ?? cause.code),
  )
  return {
    ...{ signature: fault.signature, symptoms: [], outcome: fault.outcome, fails: !cell.ok, needs: needOf(facts) },
    ...{ standing: cell.ok ? (cell.excused ? 'excused' : 'expected') : 'new', excuse: cell.excused ?? null },
    ...{ count, cells: [cell.id], counts: { [cell.id]: count }, culprit: cell.culprit },
    blame: cell.blame ?? { on: cell.culprit ? 'package' : 'unknown', reason: '', suspects: [] },
    cause: cell.cause?.code === 'unknown' ? null : cell.cause,
    ...{ testFile: cell.testFile ?? null, callSite: null, fixes, next, reproduction: own?.reproduction ?? null },
    example: { ...facts.example, faults: cell.faults, stacks: cell.stacks, sweep: cell.sweep },
  }
}

function migrateCellResult(cell: Stored<CellResult>): CellResult {
  const blame = cell.blame && { ...{ on: cell.culprit ? 'package' : 'unknown' }, ...cell.blame }
  const explained = {
    culprit: cell.culprit ?? null,
    cause: cell.cause && migrateCause(cell.cause),
    ...(blame && { blame }),
  }
  return { ...migrateTrial(cell.id, cell), ...explained }
}

const migrateCause = (cause: Cause): Cause => ({ ...{ suspected: false, condition: null }, ...cause })

function migrateTrial<T extends Omit<TrialResult, 'counts' | 'metrics'>>(id: string, trial: T): T {
  if (trial.faults.every(({ signature }) => signature !== undefined) && trial.stacks.every((one) => one.nativeFrames))
    return trial
  const [, mode = 'serial', name = ''] = id.split(/[/@]/)
  const place = trial.scene && { scene: trial.scene, testFile: trial.testFile }
  const faults = trial.faults.map((fault) => ({
    ...fault,
    ...place,
    signature: fault.outcome,
    ...(fault.outcome === 'failed' && { thrown: fault.message.replace(/^Uncaught | \([^(]*\)$/g, '') }),
  }))
  const cell = { mode: mode as Cell['mode'], workload: { name } }
  return signTrial(cell, { ...trial, faults, stacks: trial.stacks.map(migrateStack) })
}

function migrateStack(stack: Stack): Stack {
  const [named, number] = /^(?:main|worker (\d+))\b/.exec(stack.thread) ?? []
  return {
    ...stack,
    ...(named && { worker: number === undefined ? null : Number(number) }),
    ...(stack.state.startsWith('idle') && { activity: 'events' }),
    nativeFrames: stack.nativeFrames ?? stack.frames.map(parseFrame),
  }
}

/** The first release had only the text: `library!function+0x1f`, or `library+0x1a2b` if stripped. */
function parseFrame(text: string): NativeFrame {
  const [, library = null, name = null, offset] = /^([^!]+?)(?:!(.*))?\+(0x\w+)/.exec(text) ?? []
  const unloaded = text.includes(' (unloaded)')
  return { library, function: name, offset: name === null && offset ? Number(offset) : null, source: null, unloaded }
}
