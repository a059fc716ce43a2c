import { type ParseError, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { UsageError } from '../model/errors.js'

/** The value in a JSON file that may have a byte order mark, comments and trailing commas. `name` is for errors. */
export function parseJsonc(bytes: Uint8Array, name: string): unknown {
  const text = decode(bytes, name)
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error !== undefined) {
    const cause = printParseErrorCode(error.error)
      .replace(/(?<=.)[A-Z]/g, ' $&')
      .toLowerCase()
    throw new UsageError(`Syntax error in ${name} at ${placeOf(text, error.offset)}: ${cause}. Fix the JSON there.`)
  }
  refuseRepeatedKeys(text, name)
  return value
}

// Windows PowerShell writes UTF-16 with a byte order mark. TextDecoder drops the mark in each encoding.
function decode(bytes: Uint8Array, name: string): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex')
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8'
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    throw new UsageError(`${name} is not valid ${encoding.toUpperCase()} text. Save it as UTF-8.`)
  }
}

/** The parser keeps the last of two equal keys, which would drop a workload or a rule without a word. */
function refuseRepeatedKeys(text: string, name: string): void {
  const open: Set<string>[] = []
  visit(text, {
    onObjectBegin: () => void open.push(new Set()),
    onObjectEnd: () => void open.pop(),
    onObjectProperty: (key, offset) => {
      if (open.at(-1)?.has(key)) {
        throw new UsageError(`Duplicate key ${JSON.stringify(key)} in ${name} at ${placeOf(text, offset)}. Remove one.`)
      }
      open.at(-1)?.add(key)
    },
  })
}

function placeOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/)
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`
}
