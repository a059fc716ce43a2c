import { type Entry, type Grid, laneTable } from '../view/grid.js'
import { STATUSES, shortText, statusOf } from '../view/status.js'
import type { Summary } from '../view/summary.js'
import { html, type Markup } from './markup.js'

/** Element ids by cell id. They are numbered, since a cell's own id may be any text. */
export type Anchors = Map<string, string>

/** The form stays hidden until the script that works it runs. Its values are positions on the grid's axes. */
export function filters({ lanes, modes, workloads }: Grid, counts: Summary['counts']): Markup {
  const select = (label: string, name: string, options: [string | number, string][]) =>
    options.length > 1 &&
    html`<label>${label} <select name="${name}"><option value="">all</option>
      ${options.map(([value, text]) => html`<option value="${value}">${text}</option>`)}
    </select></label>`
  const statuses = counts.map(({ status, count }): [string, string] => [status, `${STATUSES[status].label} (${count})`])
  return html`<form role="search" hidden>
    ${select('Status', 'status', statuses)}
    ${select('Backend', 'lane', [...lanes.entries()])}
    ${select('Mode', 'mode', [...modes.entries()])}
    ${select('Workload', 'workload', [...workloads.entries()])}
    <label>Text <input type="search" name="search" size="14"></label>
    <output class="faint"></output>
  </form>`
}

/** A table for each backend. */
export function gridTables(grid: Grid, anchors: Anchors): Markup {
  const tables = grid.lanes.map((lane) => {
    const { across, rows } = laneTable(grid, lane)
    const body = rows.map(
      ({ name, entries }) =>
        html`<tr><th scope="row">${name}</th>${entries.map((entry) => html`<td>${entry !== undefined && link(entry, anchors)}</td>`)}</tr>`,
    )
    return html`<div class="scroll"><table><caption>${lane}</caption>
      <thead><tr><td></td>${across.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
      <tbody>${body}</tbody>
    </table></div>`
  })
  return html`<div class="grids">${tables}</div>`
}

function link({ id, result }: Entry, anchors: Anchors): Markup {
  const status = statusOf(result)
  const { mark, label } = STATUSES[status]
  const text = shortText(result)
  return html`<a class="${status}" href="#${anchors.get(id) ?? ''}" aria-label="${id}: ${text === label ? label : `${label}, ${text}`}">${mark} ${text}</a>`
}
