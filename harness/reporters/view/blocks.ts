import { shellWord } from '../text/shell.js'
import type { Status } from './status.js'

/** A piece of a report that every format can lay out. Its text is raw: the format escapes it. */
export type Block = Content & {
  /** It names a path in the run folder or the like, which is of no use on another machine. */
  isLocal?: boolean
  /** A terminal leaves it out, to keep the advice on the screen. */
  isDetail?: boolean
}

type Content =
  | { kind: 'text'; label?: string; text: string }
  /** The words are already quoted for a shell. */
  | { kind: 'command'; label: string; words: string[] }
  /** With a label, the title is a sentence of advice and not a caption. */
  | { kind: 'listing'; label?: string; title: string; lines: string[]; language?: 'js'; table?: Table }

/** What a page with room for it shows in place of a listing. A row's second cell is its verdict. */
export interface Table {
  title: string
  heads: string[]
  rows: { status: Status; cells: [string, string, ...string[]] }[]
}

/** A block of text, or none if there is nothing to say. */
export function said(text: string | null | undefined, label?: string): Block[] {
  return text ? [{ kind: 'text', label, text }] : []
}

/** A listing, or none if it would be empty. */
export function listed(title: string, lines: string[]): Block[] {
  return lines.length > 0 ? [{ kind: 'listing', title, lines }] : []
}

/** A command to paste, or none if there are no words. */
export function command(label: string, words: string[] | null | undefined): Block[] {
  return words ? [{ kind: 'command', label, words: words.map(shellWord) }] : []
}

export const checkCommand = (label: string, words: string[] | null | undefined): Block[] =>
  command(label, words && ['npx', 'isomatrix', 'check', ...words])

export const detail = (blocks: Block[], isDetail = true): Block[] => blocks.map((block) => ({ ...block, isDetail }))

export const local = (blocks: Block[]): Block[] => blocks.map((block) => ({ ...block, isLocal: true }))
