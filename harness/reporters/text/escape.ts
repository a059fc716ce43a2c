/** Controls, lone surrogates, line separators, direction overrides, and the two code points that XML also forbids. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu

/** One line in which whatever could move a cursor or break a format is spelled out, as in `\x1b`. */
export function visible(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    if (character === '\n') return '\\n'
    if (character === '\t') return '  '
    const hex = character.charCodeAt(0).toString(16).padStart(2, '0')
    return hex.length === 2 ? `\\x${hex}` : `\\u${hex}`
  })
}

/** The lines of some output, without the empty ones at its end. They are still raw. */
export function linesOf(text: string): string[] {
  const kept = text.trimEnd()
  return kept === '' ? [] : kept.split(/\r?\n/)
}

/**
 * GitHub's runner obeys a log line that starts with `::`, even after spaces, or has `##[` anywhere in it. Azure Pipelines
 * and TeamCity obey `##vso[` and `##teamcity[`.
 */
export function withoutLogCommands(text: string): string {
  return text.replace(/^([^\S\n]*)::/gm, '$1\\::').replace(/##(vso|teamcity)?\[/gi, '##$1\\[')
}

/** Text for XML or HTML, inside an element or a quoted attribute. Line breaks are kept. */
export function escapeMarkup(text: string): string {
  return text
    .split('\n')
    .map((line) => visible(line).replace(/[&<>"']|(?<=##)\[|:(?=:)/g, (character) => `&#${character.charCodeAt(0)};`))
    .join('\n')
}
