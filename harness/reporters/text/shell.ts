import { UNPRINTABLE } from './escape.js'

/** One word of a shell command. Only a word that cannot be printed as it is needs `$'…'`, which old shells lack. */
export function shellWord(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word
  if (word.search(UNPRINTABLE) === -1 && !word.includes('##[')) return `'${word.replaceAll("'", "'\\''")}'`
  return `$'${word.replace(/['\\[]/g, octalBytes).replace(UNPRINTABLE, octalBytes)}'`
}

function octalBytes(character: string): string {
  return [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')
}
