/** Such as `1 cell` or `3 cells`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`
  const seconds = Math.round(ms / 1000)
  const minutes = Math.floor(seconds / 60)
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

/** A percentage in two digits. It is rounded up, since a bound rounded down would claim too much. */
export function percentAtMost(fraction: number): string {
  if (fraction <= 0) return '0%'
  const step = 10 ** (Math.floor(Math.log10(fraction * 100)) - 1)
  return `${Number((Math.ceil((fraction * 100) / step - 1e-9) * step).toPrecision(2))}%`
}

/** Such as `a, b, c and 4 more`. */
export function someOf(names: string[], limit: number): string {
  const rest = names.length - limit
  return rest > 0 ? `${names.slice(0, limit).join(', ')} and ${rest} more` : names.join(', ')
}

/** The mark tells the mask that a secret may end there in part. */
export const cutTo = (length: number, text: string): string =>
  text.length > length ? `${text.slice(0, length)}…` : text
