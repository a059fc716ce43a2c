// Tells corrupt memory from an error that nothing handled, though both end in a signal.
import type { Facts } from '../verdict/facts.js'

/** Whether it ended in one of the two ways that corrupt memory shows. */
export const looksCorrupt = ({ fault, example }: Facts): boolean =>
  fault.outcome === 'wrong-result' || (fault.outcome === 'crashed' && escapedError(example.stderr) === null)

const ESCAPED_ERROR =
  /terminate called [^\n]*|terminating (?:with|due to) uncaught exception[^\n]*|FATAL ERROR: [^\n]*\bnapi_\w+|panicked at(?:[^\n]*\n){0,3}?[^\n]*\b(?:PendingException|CannotRunJs)\b[^\n]*/

/** The line with which C++, Node-API or Rust gave up on an error that nothing handled. */
export function escapedError(stderr: string): string | null {
  const line = ESCAPED_ERROR.exec(stderr)?.[0].replace(/\s+/g, ' ')
  // Threads that abort together may share a line, so keep only the first one's message.
  return line?.replace(/(?<=.)(?:terminate called|FATAL ERROR).*/, '').trim() ?? null
}
