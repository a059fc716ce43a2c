import { escapeMarkup, visible } from '../text/escape.js'
import type { Block, Table } from '../view/blocks.js'
import { marked } from '../view/status.js'

/** HTML that is already safe. */
export interface Markup {
  readonly source: string
}

type MarkupPart = Markup | string | number | null | false | MarkupPart[]

/** A template that escapes whatever is put into it, unless that came from this template too. */
export function html(strings: TemplateStringsArray, ...parts: MarkupPart[]): Markup {
  return {
    source: strings.map((text, index) => text.replace(/\n\s+/g, '\n') + sourceOf(parts[index] ?? null)).join(''),
  }
}

export function blockMarkup(block: Block): Markup {
  switch (block.kind) {
    case 'text':
      return html`<p>${block.label !== undefined && html`<b>${block.label}:</b> `}${block.text}</p>`
    case 'command':
      return html`<p><b>${block.label}:</b> <code class="command">${block.words.join(' ')}</code></p>`
    case 'listing': {
      if (block.table) return tableMarkup(block.table)
      // A parser drops the line break that follows <pre>, so that one must not be the text's own.
      const text = `\n${block.lines.map(visible).join('\n')}`
      const caption =
        block.label === undefined
          ? html`<figcaption>${block.title}</figcaption>`
          : html`<p><b>${block.label}:</b> ${block.title}:</p>`
      return html`<figure>${caption}<pre tabindex="0" class="${block.language ?? ''}">${text}</pre></figure>`
    }
  }
}

function tableMarkup({ title, heads, rows }: Table): Markup {
  const body = rows.map(({ status, cells: [name, verdict, ...rest] }) => {
    const others = rest.map((text) => html`<td>${text}</td>`)
    return html`<tr><th scope="row">${name}</th><td class="toned ${status}">${marked(status, verdict)}</td>${others}</tr>`
  })
  const head = heads.map((name) => html`<th scope="col">${name}</th>`)
  return html`<div class="scroll"><table class="rows"><caption>${title}</caption><thead><tr>${head}</tr></thead>${body}</table></div>`
}

function sourceOf(part: MarkupPart): string {
  if (part === null || part === false) return ''
  if (Array.isArray(part)) return part.map(sourceOf).join('')
  return typeof part === 'object' ? part.source : escapeMarkup(String(part))
}
