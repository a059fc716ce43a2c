import type { CellResult } from '../../model/result.js'
import type { SiteCounts } from '../../model/sweep.js'
import { html, type Markup } from './markup.js'

/** For each sweep, what became of the sites that it found. */
export function sweepTable(cells: CellResult[]): Markup | false {
  const rows = cells.flatMap(({ id, sweep }) => (sweep?.sites.found ? row(id, sweep.sites) : []))
  const heads = ['cell', 'places', 'failed', 'passed', 'not tried', ''].map(
    (name) => html`<th scope="col">${name}</th>`,
  )
  return (
    rows.length > 0 &&
    html`<section><h2>Stops <small class="faint">A worker is stopped at each place where the addon calls Node-API.</small></h2>
      <div class="scroll"><table class="rows figures"><tr>${heads}</tr>${rows}</table></div></section>`
  )
}

function row(id: string, { found, stopped, fatal }: SiteCounts): Markup {
  const parts = Object.entries({ failed: fatal, passed: stopped - fatal, skipped: found - stopped })
  return html`<tr><th scope="row">${id}</th><td>${found}</td>${parts.map(([, count]) => html`<td>${count}</td>`)}
    <td><div class="bar">${parts.map(([status, count]) => html`<span class="${status}" style="flex:${count}"></span>`)}</div></td></tr>`
}
