/** A generator of numbers in [0, 1) that depends on its keys alone, and is the same on every machine. */
export function seededRandom(...keys: (number | string)[]): () => number {
  let state = 0x811c9dc5
  for (const character of keys.join('\0')) {
    state = mix(state ^ (character.codePointAt(0) ?? 0))
  }
  return () => {
    state = (state + 0x9e3779b9) | 0
    return (mix(state) >>> 0) / 2 ** 32
  }
}

/** A bijection on 32 bits in which each input bit flips about half of the output. */
function mix(bits: number): number {
  const once = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
  return twice ^ (twice >>> 16)
}
