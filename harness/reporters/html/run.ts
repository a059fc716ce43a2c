import type { CheckSummary, RunResult } from '../../model/result.js'
import { checkScope, checkTitle, useVerdict } from '../view/check.js'
import { type FailureGroup, failureGroups } from '../view/failures.js'
import { gridOf } from '../view/grid.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { STATUSES, statusOf } from '../view/status.js'
import { bounds, environment, remarks, summaryOf } from '../view/summary.js'
import { cellDetails } from './cell.js'
import { type Anchors, filters, gridTables } from './grid.js'
import { blockMarkup, html, type Markup } from './markup.js'
import { page } from './page.js'
import { scanMarkup } from './scan.js'
import { SCRIPT } from './script.js'

export function runHtml(run: RunResult): string {
  const { green, verdict, tally, facts, problem, counts } = summaryOf(run)
  const grid = gridOf(run)
  const anchors: Anchors = new Map(grid.entries.map(({ id }, index) => [id, `cell-${index}`]))
  const title = run.scan
    ? 'isomatrix scan'
    : run.check === null
      ? 'isomatrix'
      : `isomatrix check ${checkTitle(run.check)}`
  const legend = counts.map(({ status }) => `${STATUSES[status].mark} ${STATUSES[status].label}`)
  const failures = failureGroups(run).map((group) => failureCard(group, anchors))
  const failedFirst = grid.entries.toSorted((a, b) => Number(b.result?.ok === false) - Number(a.result?.ok === false))
  const body = html`
    <header class="${green ? 'passed' : 'failed'}">
      <h1>${title}: <span class="toned">${verdict}</span></h1>
      ${problem !== null && html`<p class="toned">${problem}</p>`}
      ${runtimeDifferences(run).map(blockMarkup)}
      <p>${tally}</p>
      <p class="faint">${[run.startedAt, facts, environment(run)].filter(Boolean).join(', ')}</p>
    </header>
    ${run.check !== null && uses(run.check)}
    ${run.scan !== undefined && scanMarkup(run)}
    <h2>Grid <small class="faint">Arrow keys move, Enter opens a cell, Escape comes back.</small></h2>
    ${filters(grid, counts)}
    <a class="skip" href="#after-grid">Skip the grid</a>
    ${gridTables(grid, anchors)}
    <p class="faint" id="after-grid">${[...legend, 'k/n: in k of n trials'].join(' · ')}</p>
    ${bounds(run).map(blockMarkup)}
    ${section('Failures by cause', failures)}
    ${section('Notes', remarks(run).map(blockMarkup))}
    ${section(
      'Cells',
      failedFirst.map((entry) => cellDetails(entry, grid, anchors, run)),
    )}
  `
  return page(`${verdict}: ${title}`, body, SCRIPT)
}

function section(title: string, parts: Markup[]): Markup | false {
  return parts.length > 0 && html`<section><h2>${title}</h2>${parts}</section>`
}

function uses(check: CheckSummary): Markup {
  const rows = check.uses.map((answer) => {
    const { use, detail } = answer
    const { status, label } = useVerdict(answer)
    return html`<tr><th scope="row">${use}</th><td class="toned ${status}">${STATUSES[status].mark} ${label}</td><td>${detail}</td></tr>`
  })
  return html`<h2>By use</h2><div class="scroll"><table class="rows">${rows}</table></div>${checkScope(check).map(blockMarkup)}`
}

/** Stacks and output are left to the cell's own entry, which has them in full. */
function failureCard({ lead, headline, advice }: FailureGroup, anchors: Anchors): Markup {
  const status = statusOf(lead)
  return html`<article class="${status}">
    <h3><a class="toned" href="#${anchors.get(lead.id) ?? ''}">${STATUSES[status].mark} ${lead.id}</a></h3>
    <p>${headline}</p>${advice.map(blockMarkup)}
  </article>`
}
