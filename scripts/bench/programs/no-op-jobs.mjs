// Prints the milliseconds that scheduling a number of no-op jobs takes.
/** @type {typeof import('../../../harness/index.js')} */
const { runJobs } = await import(new URL('../../../dist/index.js', import.meta.url).href)

const count = Number(process.argv[2])
let calls = 0
const jobs = Array.from({ length: count }, () => ({ run: () => calls++ }))
const start = performance.now()
const results = await runJobs(jobs)
const ms = performance.now() - start
if (calls !== count || results.filter(({ ok }) => ok).length !== count)
  throw new Error(`${calls} of ${count} jobs ran.`)
console.log(ms)
