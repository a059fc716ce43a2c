// The long suites, within a time budget. See docs/architecture.md#the-nightly-run.
import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { constants } from 'node:os'
import { join, resolve } from 'node:path'
import { readOptions, USAGE } from './nightly/options.mjs'
import { planSteps } from './nightly/plan.mjs'
import { ROOT, runStep } from './nightly/step.mjs'
import { exitCodeOf, writeSummary } from './nightly/summary.mjs'

try {
  process.exitCode = await main(readOptions(process.argv.slice(2), process.env))
} catch (error) {
  console.error(`nightly: ${/** @type {Error} */ (error).message}`)
  process.exitCode = 2
}

/** @param {import('./nightly/options.mjs').Options} options */
async function main(options) {
  const files = readdirSync(join(ROOT, 'suites/nightly'))
  const suites = files.filter((file) => file.endsWith('.test.ts')).map((file) => file.replace(/\.test\.ts$/, ''))
  const steps = planSteps(options, suites)
  if (options.help || options.list) {
    console.log(options.help ? USAGE : steps.map(({ name, seed }) => `${name} ${seed}`).join('\n'))
    return 0
  }
  const out = createFolder(options.out)
  console.log(`Nightly seed: ${options.seed}. To run the same again: npm run nightly -- --seed ${options.seed}`)
  console.log(`Records: ${out}`)

  const stopper = new AbortController()
  for (const name of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(name, () => stopper.abort(128 + constants.signals[name]))
  }
  setTimeout(() => stopper.abort('budget'), options.budgetMs).unref()

  /** @type {import('./nightly/summary.mjs').Summary} */
  const summary = {
    seed: options.seed,
    shard: options.shard,
    steps: steps.map((step) => ({ ...step, status: 'not started', seconds: 0 })),
  }
  for (const [index, step] of summary.steps.entries()) {
    if (stopper.signal.aborted) break
    console.log(`\n[${index + 1}/${steps.length}] ${step.name}, seed ${step.seed}`)
    const startedAt = performance.now()
    // What is on disk stays true if this process is killed.
    step.status = 'cut short'
    writeSummary(out, summary)
    step.status = await runStep(step, { ...options, out }, stopper.signal)
    step.seconds = Math.round((performance.now() - startedAt) / 1000)
  }
  console.log(`\n${writeSummary(out, summary)}`)
  return typeof stopper.signal.reason === 'number' ? stopper.signal.reason : exitCodeOf(summary)
}

/** @param {string | undefined} asked */
function createFolder(asked) {
  const folder = resolve(asked ?? join(ROOT, '.isomatrix/nightly', new Date().toISOString().replaceAll(':', '-')))
  if (existsSync(folder) && readdirSync(folder).length > 0) {
    throw new Error(`The folder ${folder} in --out is not empty. Name a new one.`)
  }
  mkdirSync(folder, { recursive: true })
  return folder
}
