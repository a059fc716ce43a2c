// What looks like a secret: by its name, and by where it stands in a text.
import { existsSync } from 'node:fs'

/** Stands for a secret. The name is that of the variable from which a replay takes it. */
export const PLACEHOLDER = /<secret(?::([^\s:<>]+)(?::(url|encoded|part))?)?>/g

/** Where output or a message was cut, and where Node cuts a long string that it shows. */
export const CUT = /\uFFFD*\n\[\u2026 \d+ bytes cut \u2026\]\n\uFFFD*|['"`]\.\.\. \d+ more character|\u2026/g

/** A secret that a text itself points out, as `--password=…` does. */
export interface Labelled {
  label: string
  value: string
  start: number
}

const SECRET_WORD =
  /(?:token|secret|passw(?:or)?d|passphrase|passcode|credential|(?:api|access|private|secret)key)s?$|^(?:pass|pwd?|keys?|auth|authorization|bearer|cookie|creds|dsn|jwt|otp|pat|salt|sig|signature|webhook)$/
/** As the last word of a name, these say something about a secret, and do not hold it. */
const ABOUT_A_SECRET =
  /^(?:file|path|dir|sock|name|user|username|email|host|domain|port|type|method|mode|provider|strategy|algorithm|enabled|length|size|ttl|timeout|rounds|count|limit)$/
const TRIVIAL = /^(?:|true|false|yes|no|on|off|none|null|undefined|-?\d{1,3}|\W{1,3}|\*+)$/i
const SHELL_VARIABLE = /^\$(?:[A-Z_][A-Z_\d]*|\{\w+\})$/

const URL_CREDENTIALS = /:\/\/([^\s/:@'"`]{0,512})(?::([^\s/"`]{1,2048}))?@/dg
const CUT_URL = new RegExp(String.raw`://[^\s/:@'"]{0,512}:([^\s/@'"]{1,2048}?)(?:${CUT.source})`, 'dg')
const AT_CUT = `(?=${CUT.source})`
/** The last is a string of JSON inside another. */
const QUOTED = String.raw`"((?:[^"\\\n]|\\.){1,4096})(?:"|${AT_CUT})|'([^'\n]{1,4096})(?:'|${AT_CUT})|\\"(.{1,4096}?)\\"`
const NAME = String.raw`(?<![\w.-])([\w.-]{2,80})`
const ASSIGNMENT = new RegExp(`${NAME}=(?![=>])`, 'g')
/** In a command line, or in a list of its words. */
const SPACED_FLAG = /(?<![\w-])(--?[a-z][\w.-]{1,80})(?: +(?!-)|["'],\s{0,40}(?=["'][^-]))/gi
/** Also a string that source code assigns to a name, or gives it as a default. */
const PROPERTY = new RegExp(
  String.raw`${NAME}(?:\\?["']?: ?(?:Some\()?|["'] => |(?:: string)? (?:=|\?\?=?|\|\|=?) )(?=\\?["'])`,
  'g',
)
const VALUE = new RegExp(String.raw`${QUOTED}|([^\s'"\`&;]+)`, 'dy')
const HEADER =
  /\b(authorization|cookie|x-[\w-]{0,40}(?:key|token)|private-token): *(?:(?:bearer|basic|token) +)?([^\r\n'"]+)/dgi

function wordsOf(name: string): string[] {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase())
}

/** Such as `NPM_TOKEN`, `PGPASSWORD` or `apiKeyProd`, but not `TOKEN_FILE`. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name)
  return name !== 'PWD' && words.some((word) => SECRET_WORD.test(word)) && !ABOUT_A_SECRET.test(words.at(-1) ?? '')
}

/** A flag that takes the next word as a secret. `--pass-with-no-tests` and `--no-auth` take none. */
function isSecretFlag(word: string): boolean {
  return /^--?(?!no-)[a-z][\w.-]*$/i.test(word) && SECRET_WORD.test(wordsOf(word).at(-1) ?? '')
}

/** False for a switch, a small number, a path, a reference to a variable, and what is masked already. */
export function canBeSecret(value: string): boolean {
  if (TRIVIAL.test(value) || SHELL_VARIABLE.test(value) || value === '<inherited>') return false
  return value.replace(PLACEHOLDER, '') !== '' && !isPath(value)
}

/** Base64 may start with a slash too, but not with a folder that exists. */
function isPath(value: string): boolean {
  if (/^(?:\.{1,2}|~|[A-Z]:)[\\/]/.test(value)) return true
  return /[./]/.test(value) && existsSync(/^\/[^/]+/.exec(value)?.[0] ?? value)
}

/** The password of each URL, and a user name that is long enough to be a token. */
export function credentialsIn(text: string): Labelled[] {
  if (!text.includes('://')) return []
  return [...text.matchAll(URL_CREDENTIALS)]
    .flatMap((match) => [
      ...groupOf(match, 1, 'url_user').filter(({ value }) => value.length >= (match[2] ? 16 : 8)),
      ...groupOf(match, 2, 'url_password'),
    ])
    .concat([...text.matchAll(CUT_URL)].flatMap((match) => groupOf(match, 1, 'url_password')))
    .filter(({ value }) => !/<secret\b|\$\{/.test(value) && canBeSecret(value))
}

/** Credentials in URLs, and the values of secret-looking flags, assignments, quoted properties and HTTP headers. */
export function labelledIn(text: string): Labelled[] {
  if (!/[=:, ]/.test(text)) return []
  const after = (pattern: RegExp, isSecret: (name: string, before: string) => boolean): Labelled[] =>
    [...text.matchAll(pattern)].flatMap(({ 0: whole, 1: name = '', index }) => {
      if (!isSecret(name, text[index - 1] ?? '')) return []
      VALUE.lastIndex = index + whole.length
      const match = VALUE.exec(text)
      return match ? [1, 2, 3, 4].flatMap((group) => groupOf(match, group, name)) : []
    })
  // Alone, these words mostly name something else, such as the key of a map.
  const isNamed = (name: string, before: string): boolean =>
    isSecretName(name) && (/[?&]/.test(before) || !/^(?:keys?|pass|sig|signature)$/.test(name))
  return [
    ...credentialsIn(text),
    ...after(ASSIGNMENT, isNamed),
    ...after(PROPERTY, isNamed),
    ...after(SPACED_FLAG, isSecretFlag),
    ...[...text.matchAll(HEADER)].flatMap((match) => groupOf(match, 2, match[1] ?? '')),
  ].filter(({ value }) => canBeSecret(value))
}

/** Those that are whole strings in source code, and cannot be code between two strings. A hash's salt is no secret. */
export const literalsIn = (code: string): Labelled[] =>
  labelledIn(code).filter(
    ({ label, value, start }) =>
      /^(["'])[\w$][\w$+/=.~@!#%^&*-]*\1$/.test(code.slice(start - 1, start + value.length + 1)) &&
      !/salt/i.test(label),
  )

/** The same for a string in JSON, which may be one word of a command line or the value of a variable. */
export function labelledAt(text: string, { variable, previous }: JsonPlace): Labelled[] {
  const flag = /^(-[\w.-]+|[A-Z_\d]+)=/.exec(text)
  const whole =
    variable !== undefined && isSecretName(variable)
      ? { label: variable, value: text, start: 0 }
      : previous !== undefined && isSecretFlag(previous) && !text.startsWith('-')
        ? { label: previous, value: text, start: 0 }
        : previous !== undefined && flag?.[1] && isSecretName(flag[1])
          ? { label: flag[1], value: text.slice(flag[0].length), start: flag[0].length }
          : null
  return [...labelledIn(text), ...(whole && canBeSecret(whole.value) ? [whole] : [])]
}

function groupOf(match: RegExpMatchArray, group: number, label: string): Labelled[] {
  const [value, start] = [match[group], match.indices?.[group]?.[0]]
  return value === undefined || start === undefined ? [] : [{ label, value, start }]
}

/** Where a string stands in JSON. */
export interface JsonPlace {
  /** The key of the nearest object. Absent for a string that is itself a key. */
  key?: string
  /** Set for a value in an `env`. */
  variable?: string
  /** The string before it in a list. */
  previous?: string
}

/** A copy of JSON data with each string, and each key, changed. */
export function mapStrings<T>(
  data: T,
  change: (text: string, place: JsonPlace) => string,
  place: JsonPlace = { key: '' },
): T {
  if (typeof data === 'string') return change(data, place) as T
  if (typeof data !== 'object' || data === null) return data
  if (Array.isArray(data)) {
    return data.map((item, index) => {
      const previous = data[index - 1]
      return mapStrings(item, change, { key: place.key, ...(typeof previous === 'string' && { previous }) })
    }) as T
  }
  const entries = Object.entries(data).map(([key, value]) => [
    change(key, {}),
    mapStrings(value, change, { key, ...(place.key === 'env' && { variable: key }) }),
  ])
  return Object.fromEntries(entries)
}
