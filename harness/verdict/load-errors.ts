// Whether an error that a program reported comes from a failed load. A package may word it as it likes, or fall back.
import type { ReportedError } from '../model/failed-load.js'

/** A thread's attempt to get a package's binary. */
export interface LoadAttempt {
  /** The folders of the package's code, each with a separator at its end. For the user's own code, the script that tried. */
  places: string[]
  isOwn: boolean
  /** What the loader's own errors say: the paths and names that it tried, and its messages. */
  quotes: string[]
}

const FRAME = /^\s+at /
const TALKS_OF_BINARIES = /\b(native|binar(y|ies)|bindings?|add-?on|prebuil\w+|rebuild|dlopen)\b|\.node\b/i
/** The top level of a CommonJS or an ES module. */
const TOP_LEVEL = /^\s+at (Object\.<anonymous> \(|(async )?file:)/

export const framesOf = (text: string): string[] => text.split('\n').filter((line) => FRAME.test(line))
export const messagesOf = (text: string): string => text.replace(/^\s+at .*/gm, '')

/** Paths are left out, since a folder may have any name. */
export const talksOfBinaries = (text: string): boolean =>
  TALKS_OF_BINARIES.test(messagesOf(text).replace(/\S*[\\/]\S*?(?=\.node\b|\s|$)/g, ''))

/** The file of a frame, or of any line that holds a path. */
export const fileIn = (frame: string): string | undefined =>
  /((?:\b\w:)?[\\/][^()]*?):\d+(?::\d+)?\)?$/.exec(plain(frame).replace(/\bnode:.*/, ''))?.[1]

function plain(frame: string): string {
  return frame.replace(/file:\/\/(?:\/(?=\w:))?(\S+)/, (_, path: string) =>
    path.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString()),
  )
}

/** The errors that may have ended a thread, or failed its tests. */
export function fatalErrors(errors: ReportedError[], runsTests: boolean): ReportedError[] {
  const uncaught = errors.filter(({ how }) => how === 'uncaught')
  if (!runsTests) return uncaught.length > 0 ? uncaught : errors
  // A module that prints an error while it loads is saying that it will do without.
  const isWarning = ({ reader = '' }: ReportedError): boolean =>
    TOP_LEVEL.test(framesOf(reader).find((frame) => fileIn(frame) && !/isomatrix:|source-map/.test(frame)) ?? '')
  return errors.filter((error) => error.how !== 'caught' && !isWarning(error))
}

export function comesFrom({ text, how, reader = '' }: ReportedError, { places, isOwn, quotes }: LoadAttempt): boolean {
  const isInside = (line: string): boolean => places.some((place) => plain(line).includes(place))
  if (how === 'caught') return !isOwn && isInside(text)
  const frames = framesOf(text).filter(isInside)
  if (how === 'exit') return !isOwn && frames.length > 0
  // The package is only logging it.
  if (!isOwn && framesOf(reader).some(isInside)) return false
  if (quotes.some((quote) => messagesOf(text).includes(quote))) return true
  // A fallback throws errors too, but not about binaries, and not while it loads.
  return frames.length > 0 && (talksOfBinaries(text) || (!isOwn && frames.some((frame) => TOP_LEVEL.test(frame))))
}
