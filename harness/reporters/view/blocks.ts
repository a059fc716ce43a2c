/** A piece of a report that every format can lay out. Its text is raw: the format escapes it. */
export type Block =
  | { kind: 'text'; label?: string; text: string }
  /** The words are already quoted for a shell. */
  | { kind: 'command'; label: string; words: string[] }
  | { kind: 'listing'; title: string; lines: string[] }

/** A block of text, or none if there is nothing to say. */
export function said(text: string | null | undefined, label?: string): Block[] {
  return text ? [{ kind: 'text', label, text }] : []
}

/** A listing, or none if it would be empty. */
export function listed(title: string, lines: string[]): Block[] {
  return lines.length > 0 ? [{ kind: 'listing', title, lines }] : []
}

/** Items by key, in the order in which the keys first occur. */
export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group === undefined) groups.set(key, [item])
    else group.push(item)
  }
  return groups
}
