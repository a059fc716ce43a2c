// Compares two commands closely. A virtual machine's speed drifts by a tenth between runs, which would hide a few percent.
import { execFileSync } from 'node:child_process'
import { median, time } from './figures.mjs'
import { succeed } from './launch.mjs'

/** The first and the last that this process may use. */
const CORES = execFileSync('taskset', ['-cp', String(process.pid)], { encoding: 'utf8' })
  .replace(/.*: /, '')
  .trim()
  .split(/[-,]/)
  .filter((_, index, all) => index === 0 || index === all.length - 1)

/**
 * Runs a command bare and after `prefix` at the same time, each confined to one core. They swap cores each round.
 * @param {string} measure
 * @param {{ prefix: () => string[], command: string[], cwd: string, rounds: number, factor: number }} comparison
 * @returns {Promise<import('./figures.mjs').Row>}
 */
export async function sideBySide(measure, { prefix, command, cwd, rounds, factor }) {
  /** @param {number} turn @param {string[]} words */
  const onCore = (turn, words) => succeed(['taskset', '-c', String(CORES[turn % CORES.length]), ...words], { cwd })
  const pairs = []
  for (let round = 0; round < rounds; round++)
    pairs.push(await Promise.all([onCore(round, command), onCore(round + 1, [...prefix(), ...command])]))
  const wall = median(pairs.map(([bare, ours]) => ours.wallMs / bare.wallMs))
  const cpu = median(pairs.map(([bare, ours]) => ours.cpuMs / bare.cpuMs))
  const figure = `${wall.toFixed(2)}× (CPU ${cpu.toFixed(2)}×) of ${time(median(pairs.map(([bare]) => bare.wallMs)))}`
  return { measure, figure, target: `at most ${factor}×`, met: Math.max(wall, cpu) <= factor }
}
