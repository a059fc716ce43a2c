import type { BenchResult } from '../../model/bench.js'
import { groupBy } from '../../model/collections.js'
import { counted } from '../../model/quantities.js'
import { html } from './markup.js'
import { page } from './page.js'
import { scalingPlot } from './plot.js'

/** What `isomatrix bench` measured, as a page with the scaling plot and its figures. */
export function benchHtml({ points, skipped, problem, host, runtime, seed, startedAt }: BenchResult): string {
  const series = groupBy(points, ({ backend, mode }) => `${backend}, ${mode}`)
  const heads = ['series', 'workers', 'round (ms)', 'slowest worker (ms)', 'speed-up', 'efficiency', 'rounds']
  const rows = [...series].flatMap(([name, members]) =>
    members.map(({ workers, roundMs, slowestWorkerMs, speedup, efficiency, rounds }) => {
      const figures = [
        workers,
        roundMs.toFixed(2),
        slowestWorkerMs.toFixed(2),
        `${speedup.toFixed(2)}×`,
        `${Math.round(efficiency * 100)}%`,
        rounds,
      ]
      return html`<tr><th scope="row">${name}</th>${figures.map((figure) => html`<td>${figure}</td>`)}</tr>`
    }),
  )
  const body = html`
    <h1>isomatrix bench</h1>
    <p>The expectation step of a Gaussian mixture: ${counted(problem.rows, 'row')},
    ${counted(problem.dimensions, 'dimension')}, ${counted(problem.components, 'component')}.</p>
    <p class="faint">${startedAt}, seed ${seed}, ${runtime}, ${host.cpu}, ${counted(host.cores, 'core')}</p>
    ${points.length > 0 && html`<h2>Speed-up over one worker</h2>${scalingPlot(series)}`}
    <div class="scroll"><table class="rows figures">
      <thead><tr>${heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead><tbody>${rows}</tbody>
    </table></div>
    ${skipped.map(({ backend, mode, reason }) => html`<p><b>Skipped ${backend}, ${mode}:</b> ${reason}</p>`)}
  `
  return page('isomatrix bench', body, null)
}
