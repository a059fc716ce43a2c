import { createHash } from 'node:crypto'

/**
 * A run of the reference matrix, on the fetched runtimes or on this one, or one file of suites/nightly.
 * @typedef {{ name: string, kind: 'matrix' | 'runtimes' | 'suite', seed: number }} Step
 */

/**
 * The steps of one shard. Each kind comes once before the further seeds, so that a short budget cuts those first.
 * Every shard takes its part of each matrix, and whole suites.
 * @param {import('./options.mjs').Options} options
 * @param {string[]} suites the names of all the nightly suites
 * @returns {Step[]}
 */
export function planSteps({ seed, seeds, parts, shard, suites: asked }, suites) {
  const unknown = asked?.find((name) => !suites.includes(name))
  if (unknown !== undefined) throw new Error(`Unknown suite "${unknown}" in --suite. Suites: ${suites.join(', ')}.`)
  /** @type {(part: string, kind: Step['kind'], names: string[]) => Step[]} */
  const stepsOf = (part, kind, names) =>
    parts.includes(part) ? names.map((name) => ({ name, kind, seed: derive(seed, name) })) : []
  const numbered = Array.from({ length: seeds }, (_, index) => `seed-${String(index + 1).padStart(2, '0')}`)
  const ours = [...new Set(asked ?? suites)].sort().filter((_, index) => index % shard.count === shard.index - 1)
  const matrices = stepsOf('seeds', 'matrix', numbered)
  return [
    ...matrices.slice(0, 1),
    ...stepsOf('runtimes', 'runtimes', ['runtimes']),
    ...stepsOf('suites', 'suite', ours),
    ...matrices.slice(1),
  ]
}

/**
 * @param {number} seed
 * @param {string} name
 */
function derive(seed, name) {
  return createHash('sha256').update(`${seed}/${name}`).digest().readUInt32BE() >>> 1
}
