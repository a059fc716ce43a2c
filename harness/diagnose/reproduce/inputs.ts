// The JavaScript with which a script gives its workload the inputs that the failing trial had.
import { MAX_DELAY_MS } from '../../cell/stage/delay.js'

/** Gives the same numbers as `seededRandom(seed, ...keys)` in model/random.ts. */
export function seededRandomFunction(seed: number): string {
  return `const SEED = ${seed}
function seededRandom(...keys) {
  const mix = (bits) => {
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return bits ^ (bits >>> 16)
  }
  let state = 0x811c9dc5
  for (const character of [SEED, ...keys].join('\\0')) state = mix(state ^ character.codePointAt(0))
  return () => (mix((state = (state + 0x9e3779b9) | 0)) >>> 0) / 2 ** 32
}`
}

/** The whole `ctx`, since a workload may hand it to a package that uses any part. */
export const CONTEXT_FUNCTION = `function context(worker, iteration) {
  const tmpDir = require('node:os').tmpdir()
  const random = seededRandom(worker, iteration)
  return { worker, iteration, random, tmpDir, artifactDir: tmpDir, heartbeat() {}, metric() {}, pauseTimeout: (fn) => fn() }
}`

/** Milliseconds from a worker's first call to its interruption, as in cell/stage/delay.ts. */
export const DELAY_FUNCTION = `const delay = (worker) => seededRandom('interrupt', TRIAL, worker)() * ${MAX_DELAY_MS}`
