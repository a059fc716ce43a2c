import type { RunResult } from '../model/result.js'

/** What JSON allows raw in a string, but a terminal or a CI log would act on. */
const ACTIVE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]|(?<=##)\[/g

/** The result, losslessly. */
export function jsonReport(result: RunResult): string {
  const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  return `${JSON.stringify(result, null, 2).replace(ACTIVE, escaped)}\n`
}
