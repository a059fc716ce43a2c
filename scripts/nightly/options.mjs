import { randomInt } from 'node:crypto'
import { parseArgs } from 'node:util'
import parseDuration from 'parse-duration'

const PARTS = ['seeds', 'runtimes', 'suites']

export const USAGE = `Usage: npm run nightly -- [options]

  --budget <time>   stop after this long, such as 90m (default: 5h)
  --part <names>    only these parts: ${PARTS.join(', ')}
  --suite <name>    only this file of suites/nightly, without .test.ts; repeatable
  --seed <n>        the seed that all others come from (default: a fresh one)
  --seeds <n>       how many seeds the reference matrix runs with (default: 20)
  --runtime <path>  a Node binary to use in place of the fetched ones; repeatable
  --shard <i/n>     one part of the work; give every shard the same --seed
  --out <folder>    where the records go (default: a new folder in .isomatrix/nightly)
  --list            print the steps, and run nothing`

/** @typedef {ReturnType<typeof readOptions>} Options */

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
export function readOptions(args, env) {
  const { values } = parseArgs({
    args,
    options: {
      budget: { type: 'string', default: '5h' },
      part: { type: 'string', multiple: true },
      suite: { type: 'string', multiple: true },
      seed: { type: 'string', default: env.ISOMATRIX_SEED?.trim() || undefined },
      seeds: { type: 'string', default: '20' },
      runtime: { type: 'string', multiple: true },
      shard: { type: 'string' },
      out: { type: 'string' },
      list: { type: 'boolean' },
      help: { type: 'boolean' },
    },
  })
  if (values.shard !== undefined && values.seed === undefined) {
    throw new Error('--shard needs --seed, so that all the shards run the same cells.')
  }
  const parts = values.part?.flatMap((names) => names.split(',').map((name) => name.trim()))
  const unknown = parts?.find((part) => !PARTS.includes(part))
  if (unknown !== undefined) throw new Error(`Unknown part "${unknown}" in --part. Parts: ${PARTS.join(', ')}.`)
  return {
    budgetMs: budgetOf(values.budget),
    parts: parts ?? (values.suite ? ['suites'] : PARTS),
    suites: values.suite,
    seed: values.seed === undefined ? randomInt(2 ** 31) : integerOf(values.seed, '--seed', 0, Number.MAX_SAFE_INTEGER),
    seeds: integerOf(values.seeds, '--seeds', 1, 10_000),
    runtimes: values.runtime,
    shard: shardOf(values.shard ?? '1/1'),
    out: values.out,
    list: values.list,
    help: values.help,
  }
}

/** @param {string} text */
function budgetOf(text) {
  const ms = /^(\d*\.?\d+\s*(ms|s|m|h|d)\s*)+$/.test(text) ? parseDuration(text) : null
  if (ms !== null && ms >= 1 && ms < 2 ** 31) return ms
  throw new Error(`Bad value "${text}" for --budget. Give a duration with a unit, up to 24d, such as 90m or 5h.`)
}

/**
 * @param {string} text
 * @param {string} flag
 * @param {number} min
 * @param {number} max
 */
function integerOf(text, flag, min, max) {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
  throw new Error(`Bad value "${text}" for ${flag}. Give a whole number from ${min} to ${max}.`)
}

/** @param {string} text */
function shardOf(text) {
  const [, index = 0, count = 0] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).map(Number)
  if (index >= 1 && index <= count) return { index, count }
  throw new Error(`Bad value "${text}" for --shard. Write it as i/n, such as 1/4, with i from 1 to n.`)
}
