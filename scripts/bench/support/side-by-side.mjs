// Compares two commands closely. Each virtual core's speed drifts by a tenth within seconds, which would hide a few percent.
import { execFileSync } from 'node:child_process'
import { median, time } from './figures.mjs'
import { compiled, succeed } from './launch.mjs'

/** The first and the last that this process may use. */
const CORES = execFileSync('taskset', ['-cp', String(process.pid)], { encoding: 'utf8' })
  .replace(/.*: /, '')
  .trim()
  .split(/[-,]/)
  .filter((_, index, all) => index === 0 || index === all.length - 1)
const TRADE_CORES = compiled('trade-cores')

/**
 * Runs a command bare and after `prefix` at the same time, on a core each. They keep trading cores.
 * @param {string} measure
 * @param {{ prefix: () => string[], command: string[], cwd: string, rounds: number, factor: number }} comparison
 * @returns {Promise<import('./figures.mjs').Row>}
 */
export async function sideBySide(measure, { prefix, command, cwd, rounds, factor }) {
  /** @param {number} turn @param {string[]} words */
  const onCore = (turn, words) =>
    succeed([TRADE_CORES, ...[turn, turn + 1].map((at) => String(CORES[at % CORES.length])), ...words], { cwd })
  const pairs = []
  for (let round = 0; round < rounds; round++)
    pairs.push(await Promise.all([onCore(0, command), onCore(1, [...prefix(), ...command])]))
  const walls = pairs.map(([bare, ours]) => ours.wallMs / bare.wallMs)
  const wall = median(walls)
  const range = `${Math.min(...walls).toFixed(2)} to ${Math.max(...walls).toFixed(2)}`
  const cpu = median(pairs.map(([bare, ours]) => ours.cpuMs / bare.cpuMs))
  const figure = `${wall.toFixed(2)}× (${range}; CPU ${cpu.toFixed(2)}×) of ${time(median(pairs.map(([bare]) => bare.wallMs)))}`
  return { measure, figure, target: `at most ${factor}×`, met: Math.max(wall, cpu) <= factor }
}
