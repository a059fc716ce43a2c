import { closeSync, openSync, readSync } from 'node:fs'
import { UsageError } from '../model/errors.js'

const NEWLINE = 0x0a

/**
 * The JSON values of a file with one on each line, without holding the file in memory. `end` is where
 * the next line starts. A last line without its newline is being written, or was torn by a kill, and is left out.
 */
export function* readLines<T>(file: string): Generator<{ value: T; end: number }> {
  const descriptor = openSync(file, 'r')
  try {
    let pieces: Buffer[] = []
    let number = 0
    for (let position = 0; ; ) {
      const buffer = Buffer.allocUnsafe(2 ** 16)
      const chunk = buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, position))
      if (chunk.length === 0) return
      let start = 0
      for (let stop = chunk.indexOf(NEWLINE); stop >= 0; stop = chunk.indexOf(NEWLINE, start)) {
        const text = Buffer.concat([...pieces, chunk.subarray(start, stop)]).toString()
        pieces = []
        start = stop + 1
        yield { value: parse(text, file, ++number), end: position + start }
      }
      pieces.push(chunk.subarray(start))
      position += chunk.length
    }
  } finally {
    closeSync(descriptor)
  }
}

function parse<T>(text: string, file: string, number: number): T {
  try {
    return JSON.parse(text)
  } catch {
    // Passing over it could hide a failure.
    throw new UsageError(`Line ${number} of ${file} is damaged. Restore the file from a copy, or start a new run.`)
  }
}
