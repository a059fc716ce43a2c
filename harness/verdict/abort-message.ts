// Finds the message with which Rust, C, C++, Node or V8 gave up, in what a process printed.
import type { AbortMessage } from '../model/stack.js'

const MAX_LENGTH = 400

/** Each has the groups `text` and, if it names a line, `source`. Of two at one position, the earlier is meant. */
const FORMS: [AbortMessage['kind'], RegExp][] = [
  ['panic', /panicked at (?<source>[^\n']+?:\d+):\d+:\n(?<text>[^\n]*(?:\n(?: {2}left| right): [^\n]*)*)/g],
  // Before Rust 1.73.
  ['panic', /panicked at '(?<text>[\s\S]{0,2000}?)', (?<source>[^\n']+?:\d+):\d+/g],
  [
    'exception',
    /terminate called after throwing an instance of '(?<type>[^\n]*)'(?:\n {2}what\(\): {2}(?<text>[^\n]*))?/g,
  ],
  ['exception', /terminating (?:with|due to) uncaught exception of type (?<text>[^\n]*)/g],
  ['runtime-check', /^ {2}# {2}[^\n]* at (?<source>\S+:\d+)\n {2}# {2}Assertion failed: (?<text>[^\n]*)/gm],
  ['runtime-check', /\[\d+\]: (?<source>\S+?:\d+):[^\n]*?Assertion `(?<text>[^\n]*)' failed/g],
  ['runtime-check', /^# Fatal error in [^\n]*\n# (?<text>[^\n]*)/gm],
  // glibc's and musl's.
  ['assertion', /(?<!\]): (?<source>\S+:\d+): [^\n]*?Assertion [`'](?<text>[^\n]*)' failed/g],
  ['assertion', /^Assertion failed: (?<text>[^\n]*) \((?<file>[^\n:]+): [^\n]*: (?<line>\d+)\)$/gm],
  ['fatal-error', /FATAL ERROR: (?<text>[^\n]*)/g],
]

/** What Rust says next when a panic cannot leave the function that Node called. */
const AFTER_PANIC = /^panic in a (function that cannot unwind|destructor during cleanup)/

/** The last one, since a program may have survived earlier ones. */
export function abortMessageIn(printed: string): AbortMessage | null {
  const found = FORMS.flatMap(([kind, form]) =>
    [...printed.matchAll(form)].map(({ index, groups = {} }) => {
      const { type, text, source, file, line } = groups
      const whole = [type, text].filter(Boolean).join(': ').replace(/\s+/g, ' ').trim()
      return { index, kind, text: shortened(whole), source: source ?? (file ? `${file}:${line}` : null) }
    }),
  ).sort((a, b) => b.index - a.index)
  const last = found.find(({ text }) => !AFTER_PANIC.test(text)) ?? found[0]
  return last ? { kind: last.kind, text: last.text, source: last.source } : null
}

/** It cuts between words, since half of a URL no longer shows that it holds a password. */
const shortened = (text: string): string =>
  text.length > MAX_LENGTH ? `${text.slice(0, text.lastIndexOf(' ', MAX_LENGTH) + 1)}…` : text
