import { createMask } from '../record/secrets/mask.js'
import { visible, withoutLogCommands } from '../reporters/text/escape.js'

/** Prints a message on stderr. A package may have written part of it, so nothing in it can act on a terminal or on CI. */
export function say(message: string): void {
  const lines = createMask({ config: process.argv }).output(message).split(/\r?\n/)
  process.stderr.write(withoutLogCommands(`${lines.map(visible).join('\n')}\n`))
}

/** The same for one line of progress, in which a line break can only be a package's. */
export const sayLine = (message: string): void => say(visible(message))
