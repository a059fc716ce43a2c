// The one reader of the JSON files that users edit: configs, known faults, package.json, timings and host profiles.
import { existsSync, readFileSync } from 'node:fs'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { createScanner, type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { UsageError } from '../model/errors.js'

/** The parser is recursive, and so is much that reads its result. */
const MAX_DEPTH = 100

/**
 * The value in a JSON file, which may have comments and trailing commas. Of two equal keys the last counts, as it does
 * for npm. `name` is for messages. Bad JSON is a UsageError, and a file that cannot be read throws the system's error.
 */
export function readJsonFile(file: string, name: string = file): unknown {
  return parseJson(readText(file), name)
}

/** Like `readJsonFile`, for settings, where a slip would change a run without a word. */
export function readSettingsFile(file: string, name: string): unknown {
  const text = readText(file)
  const value = parseJson(text, name)
  checkForSlips(text, name)
  return value
}

/** This is how browsers decode: as UTF-8, unless a byte order mark says UTF-16, which Windows PowerShell writes. */
export function readText(file: string): string {
  return legacyHookDecode(readFileSync(file))
}

export function parseJson(text: string, name: string): unknown {
  checkDepth(text, name)
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error === undefined) return value
  const cause = printParseErrorCode(error.error)
    .replace(/(?<=.)[A-Z]/g, ' $&')
    .toLowerCase()
  const token = text.slice(error.offset, error.offset + Math.min(error.length, 40))
  const found = token !== '' ? JSON.stringify(token) : text.trim() === '' ? 'an empty file' : 'the end of the file'
  throw new UsageError(
    `Syntax error in ${name} at ${placeOf(text, error.offset)}: ${cause}, found ${found}. Fix the JSON there.`,
  )
}

function checkDepth(text: string, name: string): void {
  const scanner = createScanner(text, true)
  const closers: string[] = []
  while (scanner.getPosition() < text.length) {
    scanner.scan()
    const first = text[scanner.getTokenOffset()]
    if (first === '[' || first === '{') closers.push(first === '[' ? ']' : '}')
    else if (first === closers.at(-1)) closers.pop()
    if (closers.length > MAX_DEPTH) {
      const place = placeOf(text, scanner.getTokenOffset())
      throw new UsageError(`${name} is nested more than ${MAX_DEPTH} levels deep, at ${place}. Fix the JSON there.`)
    }
  }
}

/** Refuses a repeated key, which would drop a workload or a rule, and warns of a string that has lost a character. */
function checkForSlips(text: string, name: string): void {
  const open: Set<string>[] = []
  const warnIfGarbled = (value: unknown, offset: number): void => {
    if (typeof value !== 'string' || !value.includes('\uFFFD')) return
    process.stderr.write(
      `Warning: ${JSON.stringify(value)} in ${name} at ${placeOf(text, offset)} has an unreadable character. Save the file as UTF-8.\n`,
    )
  }
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onLiteralValue: warnIfGarbled,
    onObjectProperty: (key, offset) => {
      if (open.at(-1)?.has(key)) {
        throw new UsageError(`Duplicate key ${JSON.stringify(key)} in ${name} at ${placeOf(text, offset)}. Remove one.`)
      }
      open.at(-1)?.add(key)
      warnIfGarbled(key, offset)
    },
  })
}

function placeOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/)
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`
}

/** The records in a log with one on each line. What follows the last line break is empty, or was cut short by a full disk. */
export function readLog<T>(file: string): T[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []
  return lines.map((line) => JSON.parse(line))
}
