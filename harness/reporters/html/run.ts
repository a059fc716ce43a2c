import type { CheckSummary, RunResult } from '../../model/result.js'
import type { Stack } from '../../model/stack.js'
import { shellWord } from '../text/shell.js'
import { commandOf, standalone } from '../view/again.js'
import { said } from '../view/blocks.js'
import type { Card } from '../view/cards.js'
import { useNotes, useVerdict } from '../view/check.js'
import { closingOf, closingOfExec } from '../view/closing.js'
import { conclusionOf } from '../view/conclusion.js'
import { gridOf } from '../view/grid.js'
import { closingNotes } from '../view/remarks.js'
import { BRIEF } from '../view/room.js'
import { runtimeDifferences } from '../view/runtimes.js'
import { cardsOf } from '../view/scan-actions.js'
import { stackBlocks } from '../view/stacks.js'
import { marked } from '../view/status.js'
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
  const { verdict, tally, facts, problem, counts, legend } = summaryOf(run)
  const grid = gridOf(run)
  const anchors: Anchors = new Map(grid.entries.map(({ id }, index) => [id, `cell-${index}`]))
  const { status, text } = conclusionOf(run)
  const [first] = run.cells
  const argv = first === undefined ? null : commandOf(first, run)
  const cards = cardsOf(run).map((card) => cardMarkup(card, anchors, run))
  const failedFirst = grid.entries.toSorted((a, b) => Number(b.result?.ok === false) - Number(a.result?.ok === false))
  const body = html`
    <header class="${status}">
      <h1 class="toned">${text}</h1>
      ${problem !== null && problem !== text && html`<p class="toned">${problem}</p>`}
      ${said(argv?.map(shellWord).join(' '), 'Command').map(blockMarkup)}
      ${runtimeDifferences(run).map(blockMarkup)}
      <p><b>isomatrix: ${verdict}.</b> ${closingOf(run) ?? (argv !== null && cards.length > 0 ? closingOfExec(run) : tally)}</p>
      <p class="faint">${[run.startedAt, facts, environment(run)].filter(Boolean).join(', ')}</p>
    </header>
    ${run.check !== null && uses(run.check)}
    ${run.scan !== undefined && scanMarkup(run)}
    ${section(run.scan ? 'What to do' : 'Findings', cards)}
    ${section('What was tested', closingNotes(run).map(blockMarkup))}
    ${sweepTable(run.cells)}
    <div ${grid.entries.length === 1 && argv !== null && html`hidden`}>
      <h2>Grid <small class="faint">Arrow keys move, Enter opens a cell, Escape comes back.</small></h2>
      ${filters(grid, counts)}
      <a class="skip" href="#after-grid">Skip the grid</a>
      ${gridTables(grid, anchors)}
      <p class="faint" id="after-grid">${[...legend, 'k/n: in k of n trials'].join(' · ')}</p>
    </div>
    ${section(
      argv === null ? 'Cells' : 'All stacks and details',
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
    return html`<tr><th scope="row">${use}</th><td class="toned ${status}" title="${detail}">${marked(status, label)}</td></tr>`
  })
  return html`<h2>By use</h2><div class="scroll"><table class="rows">${rows}</table></div>${[...useNotes(check), ...versionBlocks(check)].map(blockMarkup)}`
}

/** Output is left to the cell's own entry, which has that and the stacks in full. */
function cardMarkup(card: Card, anchors: Anchors, run: RunResult): Markup {
  const { status, subject, headline, advice, again = [], finding, cells: [lead] = [] } = card
  const stacks = stacksMarkup((finding?.example ?? lead)?.stacks ?? [])
  const script = lead ? standalone(lead, run, finding).filter(({ kind }) => kind === 'listing') : []
  const title = lead
    ? html`<h3><a class="toned" href="#${anchors.get(lead.id) ?? ''}">${marked(status, subject)}</a> ${headline}</h3>`
    : html`<h3 class="toned">${marked(status, subject)}: ${headline}</h3>`
  return html`<article class="${status}">${title}${advice.map(blockMarkup)}${stacks}${[...again, ...script].map(blockMarkup)}</article>`
}

/** A sanitizer's stacks tell one story, such as use, free and allocation, so they stand side by side. */
function stacksMarkup(stacks: Stack[]): Markup {
  const first = (some: Stack[]) => stackBlocks(some, { ...BRIEF, stacks: 1 }).slice(0, 1)
  const told = stacks.filter(({ report }) => report).slice(0, BRIEF.stacks)
  if (told.length < 2) return html`${first(stacks).map(blockMarkup)}`
  const titled = told.flatMap((stack) =>
    first([stack]).map((block) => ({ ...block, title: `${stack.state} (${stack.thread})` })),
  )
  return html`<div class="stacks">${titled.map(blockMarkup)}</div>`
}
