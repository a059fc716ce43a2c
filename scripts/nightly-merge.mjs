// Joins the shards of a nightly run: node scripts/nightly-merge.mjs --out FOLDER SHARD_FOLDER...
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { execa } from 'execa'
import { CLI } from './nightly/step.mjs'
import { exitCodeOf, writeSummary } from './nightly/summary.mjs'

/** @typedef {import('./nightly/summary.mjs').Summary & { folder: string }} Shard */

/** @type {import('./nightly/summary.mjs').Status[]} */
const WORST_FIRST = ['failed', 'cut short', 'not started', 'passed']

try {
  const { values, positionals } = parseArgs({ options: { out: { type: 'string' } }, allowPositionals: true })
  if (!values.out || positionals.length === 0) throw new Error('Give --out FOLDER, and the folder of each shard.')
  process.exitCode = await merge(positionals.map(readShard), values.out)
} catch (error) {
  console.error(`nightly-merge: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 2
}

/**
 * @param {string} folder
 * @returns {Shard}
 */
function readShard(folder) {
  const file = join(folder, 'summary.json')
  if (!existsSync(file)) throw new Error(`${folder} has no summary.json. Name the --out folder of a nightly run.`)
  return { ...JSON.parse(readFileSync(file, 'utf8')), folder }
}

/**
 * @param {Shard[]} shards
 * @param {string} out
 */
async function merge(shards, out) {
  const { seed, shard } = /** @type {Shard} */ (shards[0])
  const found = shards.map((each) => `${each.shard.index}/${each.shard.count} of seed ${each.seed}`)
  const wanted = Array.from({ length: shard.count }, (_, index) => `${index + 1}/${shard.count} of seed ${seed}`)
  if (found.toSorted().join() !== wanted.toSorted().join()) {
    throw new Error(`Expected the shards ${wanted.join(', ')}, but got ${found.join(', ')}.`)
  }
  mkdirSync(out, { recursive: true })
  const all = shards.flatMap(({ steps }) => steps)
  const steps = []
  for (const step of new Map(all.map((each) => [each.name, each])).values()) {
    const parts = all.filter(({ name }) => name === step.name)
    const statuses = parts.map(({ status }) => status)
    const records = shards.map(({ folder }) => join(folder, step.name))
    const isWhole = parts.length === shards.length && records.every((record) => existsSync(record))
    if (step.kind !== 'suite') {
      const merged = isWhole && (await mergeRecords(records, join(out, step.name)))
      if (!merged && !statuses.some((status) => status !== 'passed')) statuses.push('failed')
    }
    const status = WORST_FIRST.find((each) => statuses.includes(each)) ?? 'failed'
    steps.push({ ...step, status, seconds: parts.reduce((sum, { seconds }) => sum + seconds, 0) })
  }
  const summary = { seed, shard: { index: 1, count: 1 }, steps }
  console.log(writeSummary(out, summary))
  return exitCodeOf(summary)
}

/**
 * Whether the merged run is whole and as expected.
 * @param {string[]} records
 * @param {string} out
 */
async function mergeRecords(records, out) {
  const args = [CLI, 'merge', ...records, '--out', out, '--reporter', `html=${out}.html`]
  return !(await execa(process.execPath, args, { stdio: 'inherit', reject: false })).failed
}
