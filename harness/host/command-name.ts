import { basename } from 'node:path'

const SCRIPT = /^[^\s=:]*(?:\.(?:[cm]?[jt]sx?|sh|py|rb|pl)|\/\.?bin\/[\w.-]+)$/
/** The word after these is not the script. */
const TAKES_A_MODULE = ['-r', '--require', '--import', '--loader', '--experimental-loader']
/** After these, there is none. */
const TAKES_CODE = ['-c', '-e', '-p', '--eval', '--print']

/**
 * Such as `node server.js`: the names of a process's program and script. The rest of a command line may hold any secret,
 * so none of it is kept. A process that sets its title has all of that in its first word.
 */
export function commandName([first = '', ...words]: string[]): string {
  const path = words.some(Boolean) ? first.replace(/(?<=^[^/]*) .*| -.*/s, '') : (first.split(' ')[0] ?? '')
  const program = /^[\w.+-]*/.exec(basename(path))?.[0]
  const code = words.findIndex((word) => TAKES_CODE.includes(word))
  const script = words
    .slice(0, code < 0 ? undefined : code)
    .map((word) => (word.startsWith('/') ? word.replace(/ (?=.*\/)/g, '_') : word))
    .find(
      (word, index) => SCRIPT.test(word) && !word.startsWith('-') && !TAKES_A_MODULE.includes(words[index - 1] ?? ''),
    )
  return [program, script && basename(script)].filter(Boolean).join(' ')
}
