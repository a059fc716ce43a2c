// The text of a file of known faults: one entry a line, sorted, so that a change shows as a small diff.
import { getNodeValue, parseTree, visit } from 'jsonc-parser'

/** What stays the same in an entry from one recording to the next. */
const keyOf = (entry: unknown): string =>
  JSON.stringify(Array.isArray(entry) ? entry : [Object(entry).signature, Object(entry).package])

/** People note in the file why a fault is borne. Those comments of the `earlier` text are kept. */
export function knownFaultsText(formatVersion: number, lists: Record<string, unknown[]>, earlier: string): string {
  const comments = commentsIn(earlier)
  const above = (key: string, indent: string): string => {
    const own = comments.get(key) ?? []
    comments.delete(key)
    return own.map((comment) => `${indent}${comment}\n`).join('')
  }
  const members = Object.entries(lists).map(([name, entries]) => {
    const lines = [...new Set(entries.map((entry) => JSON.stringify(entry)))]
      .sort()
      .map((line) => `\n${above(keyOf(JSON.parse(line)), '    ')}    ${line}`)
    return `,\n  "${name}": [${lines.join(',')}${lines.length > 0 ? '\n  ' : ''}]`
  })
  const rest = [...comments.keys()].map((key) => above(key, '')).join('')
  return `${rest}{\n  "formatVersion": ${formatVersion}${members.join('')}\n}\n`
}

/** By the entry that each is about: the one that ends on its line, else the next in its list. */
function commentsIn(text: string): Map<string, string[]> {
  const lists = (parseTree(text)?.children ?? []).flatMap(({ children }) => children?.[1] ?? [])
  const comments = new Map<string, string[]>()
  visit(text, {
    onComment(at, length): void {
      const entries = lists.find(({ offset, length }) => offset < at && at < offset + length)?.children ?? []
      const entry = entries.find(({ offset, length }) => !/[\r\n]/.test(text.slice(offset + length, at)))
      const key = entry ? keyOf(getNodeValue(entry)) : ''
      comments.set(key, [...(comments.get(key) ?? []), text.slice(at, at + length)])
    },
  })
  return comments
}
