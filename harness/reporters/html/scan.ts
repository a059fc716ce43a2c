import type { RunResult } from '../../model/result.js'
import { scanActions } from '../view/scan-actions.js'
import { scanTable } from '../view/scan-table.js'
import { STATUSES } from '../view/status.js'
import { blockMarkup, html, type Markup } from './markup.js'

export function scanMarkup(run: RunResult): Markup {
  const { uses, rows, legend } = scanTable(run)
  const body = rows.map(({ title, marks, note }) => {
    const cells = marks.map(
      ({ mark, status, detail }) => html`<td class="toned ${status}" title="${detail}">${mark}</td>`,
    )
    return html`<tr><th scope="row">${title}</th>${cells}<td>${note}</td></tr>`
  })
  const actions = scanActions(run).map(
    ({ status, subject, headline, blocks }) => html`<article class="${status}">
      <h3 class="toned">${STATUSES[status].mark} ${subject}: ${headline}</h3>${blocks.map(blockMarkup)}
    </article>`,
  )
  const head = ['package', ...uses, 'note'].map((name) => html`<th scope="col">${name}</th>`)
  return html`<h2>Packages by use</h2>
    <div class="scroll"><table class="rows"><tr>${head}</tr>${body}</table></div>
    <p class="faint">${legend.join(' · ')}</p>
    ${actions.length > 0 && html`<section><h2>What to do</h2>${actions}</section>`}`
}
