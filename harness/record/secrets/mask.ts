// The one step that takes secrets out of whatever goes into a record or a report. It works on any JSON.
import { inspect, stripVTControlCharacters } from 'node:util'
import type { Cell } from '../../model/cell.js'
import { CONDITIONS } from '../../model/condition.js'
import { MODE_NAMES } from '../../model/modes.js'
import { FAULT_ORDER } from '../../model/outcome.js'
import { USE_IDS } from '../../model/uses.js'
import { collectSecrets, escapeUrl, type Variables } from './collect.js'
import { knownVariables } from './files.js'
import {
  CUT,
  credentialsIn,
  type JsonPlace,
  type Labelled,
  labelledAt,
  literalsIn,
  mapStrings,
  PLACEHOLDER,
} from './recognize.js'

export interface Mask {
  /** For events, results and messages, in which a secret may have been cut short. */
  output<T>(data: T): T
  /** For cells and config, in which a replay must be able to put each secret back. */
  input<T>(data: T): T
  /** For JavaScript, which must stay valid. */
  source(code: string): string
  /** For a file of any format. Stars overwrite each secret in place, so that lengths and offsets hold. */
  bytes(data: Buffer): void
  /** Whether `input` would change this string. */
  finds(text: string, place: JsonPlace): boolean
}

interface Span {
  start: number
  end: number
  placeholder: string
}

/** One way in which a secret may be written. */
interface Spelling {
  text: string
  name: string
  form: '' | ':url' | ':encoded' | ':part'
}

/** A value shorter than this is masked only where a label points it out. */
const SHORTEST = 6
/** This much of a secret's start or end is masked wherever it stands. */
const SHORTEST_PART = 12
/** A value that could as well be a word, a package's name or a number. */
const PLAIN = /^(?=.{1,12}$)(?:[A-Za-z]?[a-z]+\d?(?:[-_.][a-z]+\d?)*|[A-Z]+|\d+)$/
/** In any other field, a plain word that is the whole value is a name or one of a fixed set. */
const FREE_TEXT = new Set(['', 'stdout', 'stderr', 'message', 'detail', 'notices', 'argv'])
/** Strict, since chance puts `://` and `@` in any large binary file. */
const URL_IN_BYTES = /[a-z]{2}:\/\/(?:[!-~]|[\xc2-\xf4][\x80-\xbf]{1,3}){1,4096}/g

/** Masks the secrets in the environment, in files of settings and in what a run is given, and any that a text itself labels. */
export function createMask(given: { cells?: Cell[]; config?: unknown } = {}, env?: Variables): Mask {
  const { cells = [], config } = given
  const names = collectSecrets([cells, config], env ?? knownVariables(cells.map(({ workload }) => workload.file)))
  const known = publicNames(cells)
  const isPublic = (value: string): boolean => wordPattern(value).test(known)
  const secrets = [...names].filter(([value]) => value.length >= SHORTEST && !isPublic(value))
  const words = secrets
    .filter(([value]) => PLAIN.test(value))
    .map(([text, name]) => ({ text, name, at: wordPattern(text, true) }))
  const spellings = secrets.flatMap(([value, name]) => spellingsOf(value, name))
  // The start of a URL or of a sentence is no secret, and stands in much else.
  const divisible = spellings.filter(({ text }) => text.length > SHORTEST_PART && !/\s|:\/\/|%2F%2F/.test(text))

  const whole = (text: string): Span[] =>
    spellings.flatMap((one) => indicesOf(one.text, text).map((start) => spanOf(start, one.text.length, one)))
  const asWords = (text: string, { key, variable }: JsonPlace): Span[] =>
    words.flatMap((word) => {
      if (!text.includes(word.text) || key === undefined) return []
      if (text === word.text && variable === undefined && !FREE_TEXT.has(key)) return []
      return [...text.matchAll(word.at)].map(({ index }) => spanOf(index, word.text.length, { ...word, form: '' }))
    })
  const parts = (text: string): Span[] =>
    text.length < SHORTEST_PART
      ? []
      : [
          ...divisible
            .flatMap((one) => endsOf(one, text))
            .filter(({ start, end }) => !known.includes(text.slice(start, end))),
          ...[...text.matchAll(CUT)].flatMap((cut) => spellings.flatMap((one) => aroundCut(one, text, cut))),
        ]
  const labelled = (found: Labelled[]): Span[] =>
    found.flatMap(({ value, start }) => {
      const name = names.get(value)
      if (name !== undefined) return [spanOf(start, value.length, { name, form: '' })]
      // What only wraps a secret, as `Bearer …` does, is masked through that secret.
      const bare = value.replace(/^(?:bearer|basic|token) +/i, '')
      const [from, inner] = [start + value.length - bare.length, names.get(bare)]
      if (inner !== undefined) return [spanOf(from, bare.length, { name: inner, form: '' })]
      return [{ start: from, end: from + bare.length, placeholder: '<secret>' }]
    })
  const exact = (text: string, place: JsonPlace): Span[] => [
    ...whole(text),
    ...asWords(text, place),
    ...labelled(labelledAt(text, place)),
  ]
  const inOutput = (text: string, place: JsonPlace): string => {
    const masked = replace(text, [...exact(text, place), ...parts(text)])
    // A colour may start between a label and its value, or inside a secret. Such a text loses its colours.
    const plain = masked.includes('\x1b') ? stripVTControlCharacters(masked) : masked
    const again = plain === masked ? plain : inOutput(plain, place)
    return again === plain ? masked : again
  }
  return {
    output: (data) => mapStrings(data, inOutput),
    input: (data) => mapStrings(data, (text, place) => replace(text, exact(text, place))),
    finds: (text, place) => exact(text, place).length > 0,
    source(code): string {
      // A plain word is more often a test's input than a secret.
      const literals = literalsIn(code).filter(({ value }) => names.has(value) || !PLAIN.test(value))
      return replace(code, [...whole(code), ...labelled([...credentialsIn(code), ...literals])])
    },
    bytes(data): void {
      const text = data.toString('latin1')
      for (const { start, end } of asWords(text, { key: '' })) data.fill('*', start, end)
      for (const { 0: url, index } of text.matchAll(URL_IN_BYTES))
        for (const { start, end } of labelled(credentialsIn(url))) data.fill('*', index + start, index + end)
      for (const bytes of spellings.map((one) => Buffer.from(one.text).toString('latin1')))
        for (const start of indicesOf(bytes, text)) data.fill('*', start, start + bytes.length)
    },
  }
}

/** What a result is made of. To mask one of these would break it, and hide nothing. */
function publicNames(cells: Cell[]): string {
  const ofCells = cells.flatMap(({ id, workload, runtime }) => [id, workload.file, runtime.path, runtime.label])
  return [...new Set([...ofCells, process.cwd(), ...MODE_NAMES, ...FAULT_ORDER, ...CONDITIONS, ...USE_IDS])].join('\n')
}

function wordPattern(word: string, outsidePaths = false): RegExp {
  const text = word.replace(/[^\w]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
  // A colour code ends in a letter, and is no part of the word that follows it.
  const before = String.raw`(?:(?<![A-Za-z\d${outsidePaths ? '/' : ''}])|(?<=\[[\d;]{1,12}m|\\[nt]))`
  return new RegExp(`${before}${text}(?![A-Za-z\\d${outsidePaths ? '/' : ''}])`, 'g')
}

/** A plain word is left out in its own spelling, since it is masked only as a whole word. */
function spellingsOf(value: string, name: string): Spelling[] {
  const bytes = Buffer.from(value)
  const json = JSON.stringify(value).slice(1, -1)
  // Inside longer base64, a value starts at one of three offsets, and shares its outer characters with its neighbours.
  const base64 = [0, 1, 2].map((offset) => {
    const text = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64')
    return text.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3))
  })
  const encoded = [
    json,
    JSON.stringify(json).slice(1, -1),
    inspect(value, { maxStringLength: null, breakLength: Number.POSITIVE_INFINITY }).slice(1, -1),
    value.replaceAll("'", "'\\''"),
    new URLSearchParams({ v: value }).toString().slice(2),
    encodeURI(bytes.toString()),
    bytes.toString('hex'),
    ...base64,
    ...base64.map((text) => text.replaceAll('+', '-').replaceAll('/', '_')),
  ]
  const lines = value.split(/\r?\n|\\n/).filter((line) => line.trim().length >= 16)
  const forms = new Map<string, Spelling['form']>([
    ...lines.map((line) => [line.trim(), ':part'] as const),
    ...encoded.map((text) => [text, ':encoded'] as const),
    [escapeUrl(value), ':url'],
    [value, ''],
  ])
  if (PLAIN.test(value)) forms.delete(value)
  return [...forms].map(([text, form]) => ({ text, name, form }))
}

function indicesOf(part: string, text: string): number[] {
  const indices: number[] = []
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) indices.push(at)
  return indices
}

function spanOf(start: number, length: number, { name, form }: Omit<Spelling, 'text'>): Span {
  return { start, end: start + length, placeholder: `<secret:${name}${form}>` }
}

/** Where a text has the start of a secret, or its end. */
function endsOf({ text: secret, name }: Spelling, text: string): Span[] {
  const starts = indicesOf(secret.slice(0, SHORTEST_PART), text).map((start) => {
    let length = SHORTEST_PART
    while (length < secret.length && text[start + length] === secret[length]) length++
    return spanOf(start, length, { name, form: ':part' })
  })
  const ends = indicesOf(secret.slice(-SHORTEST_PART), text).map((start) => {
    const end = start + SHORTEST_PART
    let length = SHORTEST_PART
    while (length < secret.length && text[end - length - 1] === secret.at(-length - 1)) length++
    return spanOf(end - length, length, { name, form: ':part' })
  })
  return [...starts, ...ends]
}

/** At a cut, three characters of a secret are enough. */
function aroundCut({ text: secret, name }: Spelling, text: string, cut: RegExpExecArray): Span[] {
  const [before, after] = [cut.index, cut.index + cut[0].length]
  const spans: Span[] = []
  for (let length = 3; length < secret.length; length++) {
    if (text.endsWith(secret.slice(0, length), before))
      spans.push(spanOf(before - length, length, { name, form: ':part' }))
    if (text.startsWith(secret.slice(-length), after)) spans.push(spanOf(after, length, { name, form: ':part' }))
  }
  return spans
}

/** Of spans that overlap, the first and longest is named. A placeholder that is there already stays as it is. */
function replace(text: string, spans: Span[]): string {
  if (spans.length === 0) return text
  const kept = [...text.matchAll(PLACEHOLDER)].map(({ 0: placeholder, index }) => {
    return { start: index, end: index + placeholder.length, placeholder }
  })
  let masked = ''
  let done = 0
  for (const { start, end, placeholder } of [...kept, ...spans].sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= done) continue
    masked += start < done ? '<secret>' : text.slice(done, start) + placeholder
    done = end
  }
  return masked + text.slice(done)
}
