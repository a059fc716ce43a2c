// Sampling, and the rows of the table.

/**
 * @typedef {object} Row
 * @property {string} measure
 * @property {string} figure
 * @property {string} [target]
 * @property {boolean} [met]
 * @property {Record<string, string>} [peers] What other runners did. Such a row goes in the table of faults.
 *
 * @typedef {(options: { smoke: boolean, against?: string | undefined }) => Promise<Row[]>} Section
 */

/**
 * The median of each measure. They take turns, and each round starts with the next, so that drift hits all alike.
 * @template {string} Name
 * @param {number} rounds
 * @param {Record<Name, () => Promise<number>>} measures
 * @returns {Promise<Record<Name, number>>}
 */
export async function interleave(rounds, measures) {
  const series = Object.entries(measures).map(([name, measure]) => ({
    name,
    measure,
    values: /** @type {number[]} */ ([]),
  }))
  for (let round = 0; round < rounds; round++) {
    const first = round % series.length
    for (const { measure, values } of [...series.slice(first), ...series.slice(0, first)]) values.push(await measure())
  }
  return /** @type {Record<Name, number>} */ (Object.fromEntries(series.map((one) => [one.name, median(one.values)])))
}

/** @param {number[]} values */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (Number(sorted[(sorted.length - 1) >> 1]) + Number(sorted[sorted.length >> 1])) / 2
}

/** @param {number} ms */
export const time = (ms) => (ms < 1000 ? `${ms.toFixed(1)} ms` : `${(ms / 1000).toFixed(2)} s`)

/** @param {number} bytes */
export const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`

/**
 * @param {number} ms
 * @param {number} baseMs
 */
export const timeBeside = (ms, baseMs) => `${time(ms)}, ${(ms / baseMs).toFixed(2)}×`

/**
 * @param {string} measure
 * @param {number} ms
 * @param {number} baseMs
 * @param {number} factor
 * @returns {Row}
 */
export function atMost(measure, ms, baseMs, factor) {
  return { measure, figure: timeBeside(ms, baseMs), target: `at most ${factor}×`, met: ms > 0 && ms <= factor * baseMs }
}

/**
 * @param {string} measure
 * @param {number} oneMs
 * @param {number} twoMs
 * @param {number} bare A bare loop's speed-up at about the same time, which is all that the machine had to give.
 * @returns {Row}
 */
export function speedUp(measure, oneMs, twoMs, bare) {
  const share = oneMs / twoMs / bare
  const own = `${time(oneMs)} to ${time(twoMs)}, ${(oneMs / twoMs).toFixed(2)}×`
  const figure = `${own}, ${Math.round(100 * share)}% of a bare loop's ${bare.toFixed(2)}×`
  return { measure, figure, target: 'at least 85%', met: share >= 0.85 }
}
