import { createHash } from 'node:crypto'
import { html, type Markup } from './markup.js'
import { STYLE } from './style.js'

/** One self-contained file. Its policy lets it load nothing and run no script but its own. */
export function page(title: string, body: Markup, script: string | null): string {
  const scripts = script === null ? "'none'" : `'sha256-${createHash('sha256').update(script).digest('base64')}'`
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src ${scripts}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <style>${{ source: STYLE }}</style>
    </head>
    <body><main>${body}</main>${script !== null && html`<script>${{ source: script }}</script>`}</body>
    </html>
  `.source
}
