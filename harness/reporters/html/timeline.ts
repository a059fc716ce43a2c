import { counted, duration } from '../../model/quantities.js'
import type { CellResult } from '../../model/result.js'
import { type TimeSpan, type Track, timelineOf } from '../view/timeline.js'
import { html, type Markup } from './markup.js'

/** A track for each worker, on one axis of time. */
export function timeline(cell: CellResult): Markup {
  const { lengthMs, tracks, overlap } = timelineOf(cell)
  if (tracks.length === 0) return html``
  return html`<figure>
    <figcaption>Timeline: a line while alive, a bar from first call to last. Most workers calling at once: ${overlap}.</figcaption>
    <div class="timeline">
      ${tracks.map((track) => row(track, lengthMs))}
      <div class="axis faint"><span>0</span><span>${duration(lengthMs / 2)}</span><span>${duration(lengthMs)}</span></div>
    </div>
  </figure>`
}

function row({ thread, alive, calling, death }: Track, lengthMs: number): Markup {
  const percent = (ms: number) => `${((100 * Math.max(0, ms)) / lengthMs).toFixed(2)}%`
  const bar = (kind: string, span: TimeSpan | null) =>
    span !== null &&
    html`<i class="${kind}" style="left:${percent(span.from)};width:${percent(span.to - span.from)}"></i>`
  const described = (kind: string, span: TimeSpan | null) =>
    span && `${kind} from ${duration(span.from)} to ${duration(span.to)}`
  const description =
    [described('alive', alive), described('calling', calling)].filter(Boolean).join(', ') || 'not seen to start'
  const place = thread.threadId ? `thread ${thread.threadId}` : thread.pid !== null && `pid ${thread.pid}`
  const facts = [
    thread.worker !== null && thread.kind !== 'threads' && thread.kind,
    place,
    counted(thread.calls, 'call'),
    thread.layer,
  ]
  return html`<span>${thread.worker === null ? 'main' : `worker ${thread.worker}`}</span>
    <div class="track" role="img" aria-label="${description}" title="${description}">
      ${bar('alive', alive)}${bar('calling', calling)}${death !== null && html`<b class="death" style="left:${percent(death.at)}">&cross;</b>`}
    </div>
    <span class="faint">${death !== null && html`<b class="toned failed">${death.how} at ${duration(death.at)}</b>, `}${facts.filter(Boolean).join(', ')}</span>`
}
