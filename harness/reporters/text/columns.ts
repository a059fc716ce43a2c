import { eastAsianWidth } from 'get-east-asian-width'

/** Terminal columns taken by text without control characters. Joined emoji count as their parts, which errs wide. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  let width = 0
  for (const character of text) width += characterWidth(character)
  return width
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)))
}

export function truncate(text: string, width: number): string {
  return widthOf(text) <= width ? text : `${slices(text, width - 1)[0]}…`
}

/** Breaks a line at spaces, and inside a word that is longer than a line. */
export function wrap(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text]
  const lines: string[] = []
  let line: string | null = null
  for (const word of text.split(' ').flatMap((whole) => slices(whole, width))) {
    if (line !== null && widthOf(line) + 1 + widthOf(word) > width) {
      lines.push(line.trimEnd())
      line = word === '' ? null : word
    } else {
      line = line === null ? word : `${line} ${word}`
    }
  }
  return line === null ? lines : [...lines, line]
}

/** Cuts text into pieces of at most this width, losing nothing. */
function slices(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text]
  const pieces: string[] = []
  let piece = ''
  let used = 0
  for (const character of text) {
    const more = characterWidth(character)
    if (used + more > width && piece !== '') {
      pieces.push(piece)
      piece = ''
      used = 0
    }
    piece += character
    used += more
  }
  return [...pieces, piece]
}

function characterWidth(character: string): number {
  // This selector widens the symbol before it into an emoji.
  if (character === '\ufe0f') return 1
  return /[\p{Mn}\p{Me}\p{Cf}]/u.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0)
}
