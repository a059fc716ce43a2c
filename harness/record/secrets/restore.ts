// The way back from a masked cell to one that can run.
import { escapeUrl, type Variables } from './collect.js'
import { knownVariables } from './files.js'
import { mapStrings, PLACEHOLDER } from './recognize.js'

export interface Restored<T> {
  data: T
  /** The variables that are needed, and not set. */
  unset: string[]
  /** Placeholders that no variable can fill, such as that of a secret inside base64. */
  lost: string[]
}

/** Puts each masked secret back, from the variable that its placeholder names. */
export function restoreSecrets<T>(masked: T, env: Variables = knownVariables()): Restored<T> {
  const [unset, lost] = [new Set<string>(), new Set<string>()]
  const data = mapStrings(masked, (text) =>
    text.replace(PLACEHOLDER, (placeholder, name: string | undefined, form: string | undefined) => {
      const value = name === undefined ? undefined : env[name]
      if (name === undefined || (form !== undefined && form !== 'url')) lost.add(placeholder)
      else if (!value) unset.add(name)
      else return form === 'url' ? escapeUrl(value) : value
      return placeholder
    }),
  )
  return { data, unset: [...unset], lost: [...lost] }
}

/** For comparing masked data, whichever variables its secrets came from. */
export function withoutSecretNames<T>(masked: T): T {
  return mapStrings(masked, (text) => text.replace(PLACEHOLDER, '<secret>'))
}
