import { UNPRINTABLE } from './escape.js'

/** One word of a shell command. Only a word that cannot be printed as it is needs `$'…'`, which old shells lack. */
export function shellWord(word: string): string {
  if (process.platform === 'win32') return windowsWord(word)
  if (/^[\w@%+:,./-]+$/.test(word)) return word
  if (word.search(UNPRINTABLE) === -1 && !word.includes('##[')) return `'${word.replaceAll("'", "'\\''")}'`
  return `$'${word.replace(/['\\[]/g, octalBytes).replace(UNPRINTABLE, octalBytes)}'`
}

/** For PowerShell. cmd.exe reads it alike, unless the word has a `$`, a backtick, a `%` or something unprintable. */
export function windowsWord(word: string): string {
  if (/^[\w.\\/-][\w@+:.\\/-]*$/.test(word)) return word
  const byCode = (text: string): string => text.replace(/[\s\S]/g, (unit) => `$([char]${unit.charCodeAt(0)})`)
  // PowerShell takes typographic quotes for quotes too.
  const escaped = word.replace(/[$`\u201c-\u201e]/g, '`$&').replaceAll('"', '""')
  return `"${escaped.replace(UNPRINTABLE, byCode).replace(/(?<=##)\[/g, byCode)}"`
}

function octalBytes(character: string): string {
  return [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')
}
