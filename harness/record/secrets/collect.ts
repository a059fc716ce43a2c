// Gathers the secrets that a run is given, and names each.
import { unescape as unescapeUrl } from 'node:querystring'
import { canBeSecret, isSecretName, labelledAt, labelledIn, mapStrings, PLACEHOLDER } from './recognize.js'

export type Variables = Record<string, string | undefined>

/** By value, the variable from which a replay takes each secret in `env` and in `inputs`, which is any JSON. */
export function collectSecrets(inputs: unknown, env: Variables): Map<string, string> {
  const names = new Map<string, string>()
  const variables = Object.entries(env).sort(([a], [b]) => (a < b ? -1 : 1))
  const add = (value: string, wanted: string): void => {
    if (names.has(value) || value.search(PLACEHOLDER) >= 0 || onlyWraps(value, names)) return
    const taken = new Set([...names.values(), ...Object.keys(env)])
    let name = wanted
    for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`
    names.set(value, name)
  }

  for (const [name, value = ''] of variables) {
    const isSecret = (isSecretName(name) && canBeSecret(value)) || labelledIn(value).length > 0
    if (isSecret && !names.has(value)) names.set(value, name.replace(/[\s:<>]/g, '_'))
  }
  const addLabelled = (text: string, place = {}): string => {
    for (const { label, value } of labelledAt(text, place)) add(value, variableFor(label))
    return text
  }
  for (const [, value = ''] of variables) addLabelled(value)
  mapStrings(inputs, addLabelled)
  // A program may print a header's token without its scheme, and a URL's password decoded.
  for (const [value, name] of [...names]) {
    for (const inner of [value.replace(/^(?:bearer|basic|token) +/i, '').trim(), unescapeUrl(value)])
      if (canBeSecret(inner)) add(inner, name)
  }
  return names
}

/** Such as `Bearer <a known secret>`, which a replay can make again from that secret. */
function onlyWraps(value: string, known: Map<string, string>): boolean {
  const bare = value.replace(/^(?:bearer|basic|token) +/i, '')
  return [...known.keys()].some((secret) => bare === secret || bare === escapeUrl(secret))
}

/** `DB_PASSWORD` keeps its name. `--password` gets one that no other program is likely to have set. */
function variableFor(label: string): string {
  if (/^[A-Z][A-Z_\d]*$/.test(label)) return label
  return `SECRET_${label
    .replace(/^[\W_]+/, '')
    .replace(/\W/g, '_')
    .toUpperCase()}`
}

/** Like `encodeURIComponent`, which throws on half of a surrogate pair. */
export function escapeUrl(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString())
}
