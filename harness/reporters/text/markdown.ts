import { visible } from './escape.js'

/** A word in which Markdown and GitHub find no markup, link, mention or emoji. */
const PLAIN_WORD = /^(?!.*www\.)[\p{L}\p{N}\p{M}(){}'",;%?!./=+\u2026-]*:?$/iu

/** A sentence. Any word that could mean something to Markdown is set as code, where it cannot. */
export function prose(text: string): string {
  return visible(text)
    .trim()
    .split(' ')
    .map((word, index) => {
      const opensBlock = index === 0 && /^([-+=]|\d+[.)]$)/.test(word)
      const [, name = word, punctuation = ''] = /^(.*\w)([.,;])$/s.exec(word) ?? []
      return PLAIN_WORD.test(word) && !opensBlock ? word : code(name) + punctuation
    })
    .join(' ')
}

/** Inline code that is also safe in a table. */
export function code(text: string): string {
  const line = visible(text)
  if (!/[`|]|##\[|^\s*$/.test(line)) return `\`${line}\``
  return `<code>${line.replace(/[!-/:-@[-`{-~]/g, (character) => `&#${character.charCodeAt(0)};`)}</code>`
}

/** A code block whose fence is longer than any that the text could close it with. */
export function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}${language}\n${text}\n${fence}`
}
