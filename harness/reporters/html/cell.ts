import { duration } from '../../model/quantities.js'
import type { CellResult, RunResult } from '../../model/result.js'
import { adviceOn } from '../view/advice.js'
import { repetition } from '../view/again.js'
import { type Block, listed, said } from '../view/blocks.js'
import { expectationOf, findingsIn, headlineIn } from '../view/cards.js'
import { evidence } from '../view/evidence.js'
import type { Entry, Grid } from '../view/grid.js'
import { FULL } from '../view/room.js'
import { headline, STATUSES, statusOf } from '../view/status.js'
import type { Anchors } from './grid.js'
import { blockMarkup, html, type Markup } from './markup.js'
import { timeline } from './timeline.js'

/** Everything that is known about one cell, folded away under its headline. */
export function cellDetails(
  { id, lane, mode, workload, result }: Entry,
  grid: Grid,
  anchors: Anchors,
  run: RunResult,
): Markup {
  const status = statusOf(result)
  return html`<details id="${anchors.get(id) ?? ''}" class="${status}" data-status="${status}" data-lane="${grid.lanes.indexOf(lane)}"
    data-mode="${grid.modes.indexOf(mode)}" data-workload="${grid.workloads.indexOf(workload)}">
    <summary><span class="id toned">${STATUSES[status].mark} ${id}</span> ${result === null ? 'unfinished' : headline(result)}</summary>
    <div>${result === null ? html`<p>The run was stopped before this cell had a result.</p>` : cellBody(result, run)}</div>
  </details>`
}

function cellBody(cell: CellResult, run: RunResult): Markup[] {
  const findings = findingsIn(cell, run.findings)
  const advice = [
    ...findings.flatMap((finding) => [
      ...said(findings.length > 1 ? headlineIn(finding, cell) : null, 'Finding'),
      ...adviceOn(finding),
      // The evidence of the cell's own trial follows.
      ...(finding.cells[0] === cell.id && finding.example.trial !== cell.trial ? evidence(finding.example, FULL) : []),
    ]),
    ...expectationOf(cell),
    ...cell.notices.flatMap((notice) => said(notice, 'Note')),
    ...repetition(cell, run),
  ]
  if (cell.outcome === 'skipped') return advice.map(blockMarkup)
  const rest = [...evidence(cell, FULL), ...records(cell)]
  return [
    ...advice.map(blockMarkup),
    html`<p class="faint">${trialFacts(cell)}</p>`,
    timeline(cell),
    ...rest.map(blockMarkup),
  ]
}

function trialFacts(cell: CellResult): string {
  const facts = [
    `Trial ${cell.trial}`,
    duration(cell.durationMs),
    cell.runtime,
    cell.phase !== null && `${cell.phase} phase`,
    cell.layer !== null && `layer ${cell.layer}`,
    cell.compared ? 'values compared with a serial run' : 'values not compared',
  ]
  return facts.filter(Boolean).join(', ')
}

function records({ workers, main, metrics, artifacts }: CellResult): Block[] {
  const threads = main === null ? workers : [main, ...workers]
  const loadErrors = threads.flatMap((thread) => thread.loadErrors.map(({ file, message }) => `${file}: ${message}`))
  const summaries = Object.entries(metrics).map(
    ([name, { count, min, median, mean, max }]) =>
      `${name}: count ${count}, min ${min}, median ${median}, mean ${mean}, max ${max}`,
  )
  return [
    ...listed('Native binaries loaded', [...new Set(threads.flatMap(({ binaries }) => binaries))]),
    ...listed('Native binaries that failed to load', [...new Set(loadErrors)]),
    ...listed('Metrics', summaries),
    ...listed(
      'Artifacts in the run folder',
      artifacts.map(({ path, bytes }) => `${path} (${bytes} bytes)`),
    ),
  ]
}
