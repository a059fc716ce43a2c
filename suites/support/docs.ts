import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from './cli.js'

/** The text of a page in docs/, named with or without `.md`. */
export const docText = (page) => readFileSync(join(ROOT, 'docs', page.replace(/(\.md)?$/, '.md')), 'utf8')

/**
 * The fenced blocks of a page that have a `title="file"`, as `{ file: text }`: what `project()` takes.
 * With `headings`, only those in these sections.
 */
export function docExamples(page, ...headings) {
  const examples = {}
  const sections = docText(page)
    .split(/^## /m)
    .filter((text) => headings.length === 0 || headings.includes(text.split('\n')[0]))
  for (const [, title, text] of sections.join('').matchAll(/^```\w* +title="([^"]+)"\n(.*?)^```$/gms)) {
    if (title in examples) throw new Error(`Two examples in docs/${page} have the title "${title}"`)
    examples[title] = text
  }
  if (Object.keys(examples).length === 0) throw new Error(`docs/${page} has no example with a title`)
  return examples
}
