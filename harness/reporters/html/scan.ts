import type { RunResult } from '../../model/result.js'
import { scanTable } from '../view/scan-table.js'
import { html, type Markup } from './markup.js'

export function scanMarkup(run: RunResult): Markup {
  const { uses, rows, legend } = scanTable(run)
  const body = rows.map(({ title, marks, note }) => {
    const cells = marks.map(
      ({ mark, status, detail }) => html`<td class="toned ${status}" title="${detail}">${mark}</td>`,
    )
    return html`<tr><th scope="row">${title}</th>${cells}<td>${note}</td></tr>`
  })
  const head = ['package', ...uses, 'note'].map((name) => html`<th scope="col">${name}</th>`)
  return html`<h2>Packages by use</h2>
    <div class="scroll"><table class="rows"><tr>${head}</tr>${body}</table></div>
    <p class="faint">${legend.join(' · ')}</p>`
}
