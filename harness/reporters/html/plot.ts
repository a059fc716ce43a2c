import type { BenchPoint } from '../../model/bench.js'
import { html, type Markup } from './markup.js'

const AREA = { left: 48, right: 540, top: 14, bottom: 320 }
const LEGEND = { left: 564, step: 24 }
/** A shape for each series, around the origin, so that they differ without colour. */
const SHAPES = ['M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0', 'M-4.5-4.5h9v9h-9z', 'M0-6l6 11h-12z', 'M0-6l6 6l-6 6l-6-6z']

/** Speed-up against workers, a line for each series, beside the ideal. */
export function scalingPlot(series: Map<string, BenchPoint[]>): Markup {
  const points = [...series.values()].flat()
  const maxWorkers = Math.max(2, ...points.map(({ workers }) => workers))
  const reach = Math.max(maxWorkers, ...points.map(({ speedup }) => speedup))
  const step = reach <= 3 ? 0.5 : 2 ** Math.max(0, Math.ceil(Math.log2(reach / 8)))
  const ticks = Array.from({ length: Math.ceil(reach / step) + 1 }, (_, index) => index * step)
  const x = (workers: number) => Math.round(AREA.left + ((AREA.right - AREA.left) * (workers - 1)) / (maxWorkers - 1))
  const y = (speedup: number) => Math.round(AREA.bottom - ((AREA.bottom - AREA.top) * speedup) / (ticks.at(-1) ?? 1))

  const rules = ticks.map(
    (tick) => html`<path class="rule" d="M${AREA.left} ${y(tick)}H${AREA.right}"/>
      <text x="${AREA.left - 10}" y="${y(tick) + 4}" text-anchor="end">${tick}&#215;</text>`,
  )
  const counts = [...new Set(points.map(({ workers }) => workers))].sort((a, b) => a - b)
  const labels = spaced(counts, x).map(
    (count) => html`<text x="${x(count)}" y="${AREA.bottom + 20}" text-anchor="middle">${count}</text>`,
  )
  const lines = [...series].map(([name, members], index) => {
    const marker = (left: number, top: number, title: string) =>
      html`<path d="${SHAPES[index % SHAPES.length] ?? ''}" transform="translate(${left} ${top})"><title>${title}</title></path>`
    const legendY = AREA.top + (index + 1) * LEGEND.step
    return html`<g class="series" style="color:var(--series-${index % SHAPES.length})">
      <polyline points="${members.map(({ workers, speedup }) => `${x(workers)},${y(speedup)}`).join(' ')}"/>
      ${members.map(({ workers, speedup }) => marker(x(workers), y(speedup), `${name}: ${speedup.toFixed(2)}× on ${workers}`))}
      ${marker(LEGEND.left + 8, legendY, name)}<text x="${LEGEND.left + 24}" y="${legendY + 4}">${name}</text>
    </g>`
  })
  return html`<svg viewBox="0 0 730 366" role="img" aria-label="Speed-up by number of workers. The table below has the figures.">
    ${rules}${labels}<text x="${(AREA.left + AREA.right) / 2}" y="${AREA.bottom + 40}" text-anchor="middle">workers</text>
    <path class="ideal" d="M${x(1)} ${y(1)}L${x(maxWorkers)} ${y(maxWorkers)}M${LEGEND.left} ${AREA.top}h16"/>
    <text x="${LEGEND.left + 24}" y="${AREA.top + 4}">ideal</text>${lines}
  </svg>`
}

/** Leaves out the labels that would run into the one before. */
function spaced(values: number[], position: (value: number) => number): number[] {
  let last = Number.NEGATIVE_INFINITY
  return values.filter((value) => {
    if (position(value) - last < 24) return false
    last = position(value)
    return true
  })
}
