// What holds an event loop, in words.
import { isOwnCode } from '../installed/folders.js'
import { makersOf } from '../installed/makers.js'
import { type Owner, ownerOf } from '../installed/owner.js'
import { someOf } from '../model/quantities.js'
import type { Holder } from '../model/stack.js'

const nameOf = ({ package: name, version }: Owner): string => [name, version].filter(Boolean).join(' ')

/** `one` is the word for a count of 1. */
export const holdersText = (holders: Holder[], one: '1' | 'a', project?: string): string =>
  someOf(
    holders.map((holder) => holderText(holder, one, project)),
    3,
  )

function holderText({ kind, role, name, count, address, file, place, callers }: Holder, one: string, project?: string) {
  if (role === 'input') return name
  const article = one === 'a' && /^[aeio]/.test(name) ? 'an' : one
  const things = count === 1 ? `${article} ${name}` : `${count} ${name}${name.endsWith('s') ? 'es' : 's'}`
  const what = address ? `${things} ${address}` : things
  if (file === null) return what
  const owner = isOwnCode(file) ? null : ownerOf(file, project)
  const whose = owner?.folder ? ` of ${nameOf(owner)}` : ''
  if (callers === undefined) return `${what}${whose} whose callback is ${place}`
  const asker = makersOf(callers, project).slice(1).at(-1)
  const made = kind === 'worker' ? 'started' : role === 'timer' ? 'set' : 'opened'
  return `${what}${whose} ${made} at ${place}${asker ? ` for ${nameOf(asker)}` : ''}`
}
