import { MODES, type ModeName } from '../../model/modes.js'
import type { Outcome } from '../../model/outcome.js'
import { CONTEXT_FUNCTION, DELAY_FUNCTION, seededRandomFunction } from './inputs.js'
import { PROCESSES, THREADS, type WorkerSyntax } from './workers.js'

export interface ScriptPlan {
  /** The comment at the top. */
  heading: string[]
  mode: ModeName
  outcome: Outcome
  workers: number
  iterations: number
  /** These two decide what `ctx.random()` gives, and when workers are interrupted. */
  seed: number
  trial: number
  /** False for a workload that is known to ignore its `ctx`. */
  takesContext: boolean
  /** The body of an async function that loads the code and returns the function to call. */
  workload: string
  /** For `wrong-layer`: the base names of the binaries that every thread must load. */
  binaries: string[]
}

/** Printed when the script's main function got to its end. */
export const FINISHED = 'Reached the end of main().'
export const FELL_BACK = 'This thread runs without'
export const WRONG_VALUES = 'Values differ from a serial run'

const ALL_AT_ONCE = 'await ended(await start(WORKERS))'
const TELL_BUSY = "parentPort.postMessage('busy')"
const THROW_SOON = "setTimeout(() => { throw new Error('planned') }, delay(worker))"
/** Resolves when the worker's first call has returned. */
const BUSY = "const busy = (worker) => once(worker, 'message')"

/** What the main thread does in each mode that plain Node can imitate. */
const MAIN: Partial<Record<ModeName, string[]>> = {
  serial: ['for (let id = 0; id < WORKERS; id++) await call(await load(), id)'],
  threads: [ALL_AT_ONCE],
  fork: [ALL_AT_ONCE],
  spawn: [ALL_AT_ONCE],
  'main-first': ['await call(await load(), 0)', ALL_AT_ONCE, 'await call(await load(), 0)'],
  sequential: ['for (let id = 0; id < WORKERS; id++) await ended(await start(1, id))'],
  terminate: [
    'const stop = (worker, id) => busy(worker).then(() => sleep(delay(id))).then(() => worker.terminate())',
    'await Promise.all((await start(WORKERS)).map(stop))',
  ],
  'exit-busy': [
    'await Promise.all((await start(WORKERS)).map(busy))',
    'await sleep(delay(0))',
    `console.log('${FINISHED}')`,
    'process.exit(0)',
  ],
  'worker-throw': [
    'const workers = await start(WORKERS)',
    "for (const worker of workers) worker.on('error', (error) => assert.equal(error.message, 'planned', error))",
    'await ended(workers)',
  ],
  reevaluate: [
    'await call(await load(), 0)',
    'for (let id = 0; id < WORKERS; id++) {',
    "  for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]",
    '  await call(await load(), id)',
    '}',
  ],
}

const IMPORTS: [RegExp, string][] = [
  [/\bassert[.(]/, "const assert = require('node:assert')"],
  [/\bfork\(/, "const { fork } = require('node:child_process')"],
  [/\bonce\(/, "const { once } = require('node:events')"],
  [/\bsleep\(/, "const { setTimeout: sleep } = require('node:timers/promises')"],
  [/\bWorker\b/, "const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads')"],
]

/** A CommonJS script that does what the mode does, with nothing but Node. Null where there is no such script. */
export function reproductionScript(plan: ScriptPlan): string | null {
  const steps = MAIN[plan.mode]
  if (steps === undefined) return null
  const hasWorkers = steps.some((step) => step.includes('start('))
  const syntax = plan.mode === 'fork' || plan.mode === 'spawn' ? PROCESSES : THREADS
  const compares = plan.outcome === 'wrong-result' && hasWorkers && !MODES[plan.mode].interrupts
  const main = [
    ...steps,
    ...(compares ? [COMPARE] : []),
    ...(plan.mode === 'exit-busy' ? [] : [`console.log('${FINISHED}')`]),
  ]
  const driver = [
    ...(plan.outcome === 'wrong-layer' ? [WATCH_BINARIES] : []),
    ...(plan.takesContext || MODES[plan.mode].interrupts ? [seededRandomFunction(plan.seed)] : []),
    ...(plan.takesContext ? [CONTEXT_FUNCTION] : []),
    ...(MODES[plan.mode].interrupts ? [`const TRIAL = ${plan.trial}\n${DELAY_FUNCTION}`] : []),
    callFunction(plan, compares),
    ...(hasWorkers ? [workFunction(plan, syntax, compares), startFunction(syntax, compares)] : []),
    ...(steps.some((step) => step.includes('ended(')) ? [endedFunction(syntax)] : []),
    ...(steps.some((step) => /\bbusy\b/.test(step)) ? [BUSY] : []),
    block('async function main() {', main),
    hasWorkers ? `${syntax.isMain} ? main() : work()` : 'main()',
  ].join('\n\n')
  return `${[
    [...plan.heading.map(comment), ...IMPORTS.filter(([use]) => use.test(driver)).map(([, line]) => line)].join('\n'),
    `const WORKERS = ${plan.workers}\nconst CALLS = ${MODES[plan.mode].interrupts ? 'Infinity' : plan.iterations}`,
    // Indenting would change a template literal that spans lines.
    `async function load() {\n${plan.workload.includes('`') ? plan.workload : indent(plan.workload)}\n}`,
    driver,
  ].join('\n\n')}\n`
}

const WATCH_BINARIES = `const loaded = new Set()
const { dlopen } = process
process.dlopen = (module, file, ...flags) => {
  dlopen(module, file, ...flags)
  loaded.add(require('node:path').basename(file))
}`

const COMPARE = `for (const [id, values] of seen) assert.deepStrictEqual(values, await call(await load(), id), '${WRONG_VALUES}')`

function callFunction({ takesContext, mode, iterations, outcome, binaries }: ScriptPlan, compares: boolean): string {
  const iteration = MODES[mode].interrupts ? `count % ${iterations}` : 'count'
  const call = `await workload(${takesContext ? `context(worker, ${iteration})` : ''})`
  const loop = [
    compares ? `values.push(${call})` : call,
    ...(outcome === 'wrong-layer'
      ? [`for (const name of ${JSON.stringify(binaries)}) assert(loaded.has(name), \`${FELL_BACK} \${name}\`)`]
      : []),
    ...(MODES[mode].interrupts ? [`if (count === 0) ${mode === 'worker-throw' ? THROW_SOON : TELL_BUSY}`] : []),
    'await new Promise(setImmediate)',
  ]
  const calls = block('for (let count = 0; count < CALLS; count++) {', loop)
  return block(
    'async function call(workload, worker) {',
    compares ? ['const values = []', calls, 'return values'] : [calls],
  )
}

function workFunction({ mode }: ScriptPlan, { id, port, send }: WorkerSyntax, compares: boolean): string {
  return block('async function work() {', [
    'const workload = await load()',
    `${port}.${send}('loaded')`,
    `await once(${port}, 'message')`,
    ...(mode === 'worker-throw'
      ? ["parentPort.on('message', () => {}) // Like a pool's worker, it keeps listening."]
      : []),
    compares ? `${port}.${send}([${id}, await call(workload, ${id})])` : `await call(workload, ${id})`,
  ])
}

function startFunction({ create, send, watch }: WorkerSyntax, compares: boolean): string {
  const start = block('async function start(count, first = 0) {', [
    `const workers = Array.from({ length: count }, (_, id) => ${create})`,
    ...watch,
    "await Promise.all(workers.map((worker) => once(worker, 'message')))",
    `for (const worker of workers) worker${compares ? ".on('message', (entry) => seen.push(entry))" : ''}.${send}('go')`,
    'return workers',
  ])
  return compares ? `const seen = []\n${start}` : start
}

function endedFunction({ end }: WorkerSyntax): string {
  return `const ended = (workers) => Promise.all(workers.map((w) => new Promise((done) => w.on('${end}', done))))`
}

function block(head: string, lines: string[]): string {
  return `${head}\n${indent(lines.join('\n'))}\n}`
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ')
}

/** A line break in a package's text must not end the comment. */
function comment(text: string): string {
  return `// ${text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')}`
}
