import { writeFileSync } from 'node:fs'
import { join } from 'node:path'

/**
 * @typedef {'passed' | 'failed' | 'cut short' | 'not started'} Status
 * @typedef {import('./plan.mjs').Step & { status: Status, seconds: number }} StepResult
 * @typedef {{ seed: number, shard: { index: number, count: number }, steps: StepResult[] }} Summary
 */

/**
 * 1 if a step failed; else 3 if not all were run to their end, or there were none; else 0.
 * @param {Summary} summary
 */
export function exitCodeOf({ steps }) {
  if (steps.some(({ status }) => status === 'failed')) return 1
  return steps.length > 0 && steps.every(({ status }) => status === 'passed') ? 0 : 3
}

/**
 * Writes summary.json and summary.md, and returns the text of the second.
 * @param {string} folder
 * @param {Summary} summary
 */
export function writeSummary(folder, summary) {
  const { seed, shard, steps } = summary
  /** @param {Status[]} statuses */
  const named = (...statuses) => steps.filter(({ status }) => statuses.includes(status)).map(({ name }) => name)
  const [failed, unfinished] = [named('failed'), named('cut short', 'not started')]
  const text = [
    `## Nightly run, seed ${seed}${shard.count > 1 ? `, shard ${shard.index}/${shard.count}` : ''}\n`,
    '| step | seed | result | seconds |',
    '| --- | --- | --- | --- |',
    ...steps.map((step) => `| ${step.name} | ${step.seed} | ${step.status} | ${step.seconds} |`),
    `\n${named('passed').length} of ${steps.length} steps passed.`,
    ...(failed.length > 0 ? [`FAILED: ${failed.join(', ')}.`] : []),
    ...(unfinished.length > 0
      ? [`INCOMPLETE: time ran out or the run was stopped before ${unfinished.join(', ')} ended.`]
      : []),
  ].join('\n')
  writeFileSync(join(folder, 'summary.json'), JSON.stringify(summary, null, 2))
  writeFileSync(join(folder, 'summary.md'), `${text}\n`)
  return text
}
