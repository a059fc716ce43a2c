import type { Cell } from '../model/cell.js'
import { type Notice, withNotices } from '../model/notices.js'
import type { CellResult, Provenance, RunResult } from '../model/result.js'
import { judgeCell } from '../verdict/cell.js'
import { exitCodeOf } from '../verdict/exit-code.js'
import { FaultLog } from './fault-log.js'
import type { RecordHeader, RecordLine } from './layout.js'
import { TrialTotals } from './trial-totals.js'

/** All that is known of a run so far. A live run and a record being read build it from the same lines. */
export class RunState {
  readonly header: RecordHeader
  readonly provenance: Provenance
  /** The cells that have ended, in the order that they did. */
  readonly results = new Map<string, CellResult>()
  /** Ids of the cells known not to be as expected, whether they have ended or not. */
  readonly failing = new Set<string>()
  readonly faults = new FaultLog()
  /** How long the run has lasted, without the time between a stop and its resumption. */
  elapsedMs = 0
  #notices: Notice[] = []
  readonly #cells: Map<string, Cell>
  readonly #totals = new Map<string, TrialTotals>()

  constructor(header: RecordHeader) {
    this.header = header
    this.provenance = structuredClone(header.provenance)
    this.#cells = new Map(header.cells.map((cell) => [cell.id, cell]))
  }

  totalsOf(cell: Cell): TrialTotals {
    const totals = this.#totals.get(cell.id) ?? new TrialTotals(cell)
    this.#totals.set(cell.id, totals)
    return totals
  }

  apply(line: RecordLine): void {
    this.elapsedMs = line.atMs ?? this.elapsedMs
    if (line.type === 'trial-end') {
      const cell = this.#cells.get(line.cell)
      if (cell && !this.totalsOf(cell).has(line.result.trial)) this.faults.add(cell, line.result)
      if (cell) this.totalsOf(cell).add(line.result)
      if (line.result.counts && !line.result.ok) this.failing.add(line.cell)
    } else if (line.type === 'cell-end') {
      const { id, ok } = line.result
      this.results.set(id, line.result)
      if (ok) this.#totals.delete(id)
      else this.failing.add(id)
    } else if (line.type === 'notice') this.#notices.push(line.coded ?? line.message)
    else if (line.type === 'checksum') this.provenance.checksums[line.file] = line.sha256
    else if (line.type === 'git') this.provenance.gitCommit = line.commit
    else if (line.type === 'resume') this.#reopen()
  }

  /** An executor's result for a cell, as the run counts it. */
  judge(result: CellResult): CellResult {
    const totals = this.#totals.get(result.id)
    return judgeCell(result, totals && !totals.ok ? totals.result() : null, this.header.noSkips)
  }

  /** Cells that have not ended, but whose trials already give a verdict: one was unexpected, or `repeat` have run. */
  cutShort(): CellResult[] {
    return this.header.cells.flatMap((cell) => {
      const totals = this.results.has(cell.id) ? undefined : this.#totals.get(cell.id)
      return totals && (!totals.ok || totals.counted >= cell.repeat) ? [totals.result()] : []
    })
  }

  result(folder: string | null, ending: { signal: string | null; broken: boolean }): RunResult {
    const { seed, startedAt, cells: planned } = this.header
    const known = new Map([...this.results, ...this.cutShort().map((cell) => [cell.id, cell] as const)])
    const cells = planned.flatMap(({ id }) => known.get(id) ?? [])
    const complete = planned.every(({ id }) => this.results.has(id))
    const exitCode = exitCodeOf(cells, { ...ending, complete })
    return {
      formatVersion: 1,
      ok: exitCode === 0,
      complete,
      seed,
      startedAt,
      durationMs: this.elapsedMs,
      exitCode,
      folder,
      findings: [],
      cells,
      unfinished: planned.filter(({ id }) => !known.has(id)).map(({ id }) => id),
      ...withNotices({ notices: [] }, this.#notices),
      provenance: this.provenance,
      check: null,
    }
  }

  /** Skips and the harness's own errors say nothing about a workload, so a resumed run tries those cells again. */
  #reopen(): void {
    this.#notices = []
    for (const [id, { outcome, trials }] of this.results) {
      if (outcome === 'skipped') this.#totals.delete(id)
      if (outcome === 'skipped' || outcome === 'harness-error' || trials.outcomes['harness-error'])
        this.results.delete(id)
    }
    for (const totals of this.#totals.values()) totals.reopen()
    for (const id of this.failing) {
      if (!this.results.has(id) && this.#totals.get(id)?.ok !== false) this.failing.delete(id)
    }
  }
}
