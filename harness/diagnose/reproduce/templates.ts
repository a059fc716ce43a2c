// Reads the files in `templates/`, and picks what a script uses. A template has imports of Node's own modules, and
// exported declarations with a blank line after each.
import { readFileSync } from 'node:fs'
import { distFile } from '../../host/paths.js'

/** Each top-level name, with the CommonJS text that declares it. */
export type Declarations = Record<string, string>

const IMPORT = /^import \{ (.+) \} from ('.+')$/gm
const EXPORT = /^((?:\/\/.*\n)*)export ((?:async function|function|const) (\w+).*(?:\n.+)*)/gm
/** Comments, strings, properties and keys, in which a word is not the use of a name. */
const NOT_NAMES = /\/\/.*|'.*?'|(?<!\.)\.\w+|\w+:/g

export function readTemplate(name: string): Declarations {
  const text = readFileSync(distFile(`templates/${name}.js`), 'utf8').replaceAll('\r', '')
  const imports = [...text.matchAll(IMPORT)].flatMap(([, names = '', from]) => {
    const line = `const { ${names.replaceAll(' as ', ': ')} } = require(${from})`
    return names.split(', ').map((one) => [one.split(' ').at(-1), line])
  })
  const exports = [...text.matchAll(EXPORT)].map(([, comment, code, name]) => [name, `${comment}${code}`])
  return Object.fromEntries([...imports, ...exports])
}

/** The declarations that `code` needs, directly or through others, in the order of `all`. */
export function usedBy(code: string, all: Declarations): string[] {
  const namesIn = (text: string): string[] => text.replace(NOT_NAMES, '').match(/\w+/g) ?? []
  const used = new Set(namesIn(code))
  for (const name of used) if (Object.hasOwn(all, name)) for (const next of namesIn(all[name] ?? '')) used.add(next)
  return [...new Set(Object.entries(all).flatMap(([name, text]) => (used.has(name) ? [text] : [])))]
}
