import type { CheckSummary, RunResult } from '../../model/result.js'
import { shellWord } from '../text/shell.js'
import { said } from '../view/blocks.js'
import { useNotes, useVerdict } from '../view/check.js'
import { conclusionOf } from '../view/conclusion.js'
import { coverage } from '../view/coverage.js'
import { type FailureGroup, failureGroups } from '../view/failures.js'
import { gridOf } from '../view/grid.js'
import { meanwhile } from '../view/meanwhile.js'
import { remarks } from '../view/remarks.js'
import { BRIEF } from '../view/room.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { scanNotes } from '../view/scan-table.js'
import { stackBlocks } from '../view/stacks.js'
import { commandOf, standalone } from '../view/standalone.js'
import { STATUSES, statusOf } from '../view/status.js'
import { environment, summaryOf } from '../view/summary.js'
import { versionBlocks } from '../view/versions.js'
import { cellDetails } from './cell.js'
import { type Anchors, filters, gridTables } from './grid.js'
import { blockMarkup, html, type Markup } from './markup.js'
import { page } from './page.js'
import { scanMarkup } from './scan.js'
import { SCRIPT } from './script.js'
import { sweepTable } from './sweep.js'

export function runHtml(run: RunResult): string {
  const { verdict, tally, facts, problem, counts } = summaryOf(run)
  const grid = gridOf(run)
  const anchors: Anchors = new Map(grid.entries.map(({ id }, index) => [id, `cell-${index}`]))
  const { status, text } = conclusionOf(run)
  const [first] = run.cells
  const argv = first === undefined ? null : commandOf(first, run)
  const legend = counts.map(({ status }) => `${STATUSES[status].mark} ${STATUSES[status].label}`)
  const failures = failureGroups(run).map((group) => failureCard(group, anchors, run))
  const failedFirst = grid.entries.toSorted((a, b) => Number(b.result?.ok === false) - Number(a.result?.ok === false))
  const body = html`
    <header class="${status}">
      <h1 class="toned">${text}</h1>
      ${problem !== null && problem !== text && html`<p class="toned">${problem}</p>`}
      ${said(argv?.map(shellWord).join(' '), 'Command').map(blockMarkup)}
      ${runtimeDifferences(run).map(blockMarkup)}
      <p><b>isomatrix: ${verdict}.</b> ${tally}</p>
      <p class="faint">${[run.startedAt, facts, environment(run)].filter(Boolean).join(', ')}</p>
    </header>
    ${run.check !== null && uses(run.check)}
    ${run.scan !== undefined && scanMarkup(run)}
    ${section('Findings', failures)}
    ${section('What was tested', (run.scan ? scanNotes(run) : [...coverage(run), ...remarks(run)]).map(blockMarkup))}
    ${sweepTable(run.cells)}
    <div ${grid.entries.length === 1 && argv !== null && html`hidden`}>
      <h2>Grid <small class="faint">Arrow keys move, Enter opens a cell, Escape comes back.</small></h2>
      ${filters(grid, counts)}
      <a class="skip" href="#after-grid">Skip the grid</a>
      ${gridTables(grid, anchors)}
      <p class="faint" id="after-grid">${[...legend, 'k/n: in k of n trials'].join(' · ')}</p>
    </div>
    ${section(
      'Cells',
      failedFirst.map((entry) => cellDetails(entry, grid, anchors, run)),
    )}
  `
  return page(`${verdict}: ${text}`, body, SCRIPT)
}

function section(title: string, parts: Markup[]): Markup | false {
  return parts.length > 0 && html`<section><h2>${title}</h2>${parts}</section>`
}

function uses(check: CheckSummary): Markup {
  const rows = check.uses.map((answer) => {
    const { use, detail } = answer
    const { status, label } = useVerdict(answer)
    return html`<tr><th scope="row">${use}</th><td class="toned ${status}" title="${detail}">${STATUSES[status].mark} ${label}</td></tr>`
  })
  return html`<h2>By use</h2><div class="scroll"><table class="rows">${rows}</table></div>${[...useNotes(check), ...meanwhile(check), ...versionBlocks(check)].map(blockMarkup)}`
}

/** Output is left to the cell's own entry, which has that and the stacks in full. */
function failureCard(group: FailureGroup, anchors: Anchors, run: RunResult): Markup {
  const { lead, subject, headline, advice, again, finding, evidence } = group
  const status = statusOf(lead)
  const stack = evidence.length > 0 ? stackBlocks(lead.stacks, { ...BRIEF, stacks: 1 }).slice(0, 1) : []
  const script = finding?.reproduction ? standalone(group, run).filter(({ kind }) => kind === 'listing') : []
  return html`<article class="${status}">
    <h3><a class="toned" href="#${anchors.get(lead.id) ?? ''}">${STATUSES[status].mark} ${subject}</a> ${headline}</h3>
    ${[...advice, ...stack, ...again, ...script].map(blockMarkup)}
  </article>`
}
