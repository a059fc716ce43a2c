import { MODE_CODE } from '../../cell/modes/index.js'
import { LOAD_AND_CALL } from '../../cell/modes/mode.js'
import { MODES, type ModeName, type WorkloadMode } from '../../model/modes.js'
import type { Outcome } from '../../model/outcome.js'
import { CONTEXT_FUNCTION, DELAY_FUNCTION, seededRandomFunction } from './inputs.js'
import { COLLECT_FUNCTION } from './plain-pressure.js'
import { block, FINISHED, HEARD_FUNCTION, indent, plainMainStage, plainWorkerStage } from './plain-stage.js'
import { PROCESSES, THREADS } from './workers.js'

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

export { FINISHED }
export const FELL_BACK = 'This thread runs without'
export const WRONG_VALUES = 'Values differ from a serial run'

const IMPORTS: [RegExp, string][] = [
  [/\bassert[.(]/, "const assert = require('node:assert')"],
  [/\bfork\(/, "const { fork } = require('node:child_process')"],
  [/\bonce\(/, "const { once } = require('node:events')"],
  [/\bsleep\(/, "const { setTimeout: sleep } = require('node:timers/promises')"],
  [/\bWorker\b/, "const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads')"],
]

/**
 * A CommonJS script that needs nothing but Node. It holds the text of the mode's own functions, and the members of the
 * plain stages that they use. Null if they use one that plain Node lacks.
 */
export function reproductionScript(plan: ScriptPlan): string | null {
  const { workers, interrupts, pressure } = MODES[plan.mode]
  const code = MODE_CODE[plan.mode as WorkloadMode]
  const hasWorkers = workers !== 'main'
  const [main, worker] = [String(code.main), String(code.worker ?? LOAD_AND_CALL.worker)]
  const syntax = workers === 'threads' ? THREADS : PROCESSES
  const compares = plan.outcome === 'wrong-result' && (hasWorkers || pressure !== null) && !interrupts
  const call = `workload(${plan.takesContext ? 'context(worker, count)' : ''})`
  const stopsItself = membersUsed(worker).has('interrupt')
  const options = { syntax, compares, call, stopsItself, takesContext: plan.takesContext }
  const stages = [
    stageText('mainStage', plainMainStage(options), main),
    ...(hasWorkers ? [stageText('workerStage', plainWorkerStage(options), worker)] : []),
  ]
  if (stages.includes(null)) return null

  const driver = [
    // The bundler has indented all but the first line of each function.
    `// What happens. The rest of the file supplies these steps.\nconst mode = {\n  ${(hasWorkers ? [main, worker] : [main]).join(',\n  ')},\n}`,
    ...stages,
    callFunction(plan, compares),
    ...(stages.some((stage) => stage?.includes('collect()')) ? [COLLECT_FUNCTION] : []),
    ...(hasWorkers ? [HEARD_FUNCTION] : []),
    ...(plan.outcome === 'wrong-layer' ? [WATCH_BINARIES] : []),
    ...(plan.takesContext || interrupts ? [seededRandomFunction(plan.seed)] : []),
    ...(plan.takesContext ? [CONTEXT_FUNCTION] : []),
    ...(interrupts ? [`const TRIAL = ${plan.trial}\n${DELAY_FUNCTION}`] : []),
    ...(compares ? ['const seen = []'] : []),
    block('async function main() {', [
      'await mode.main(mainStage)',
      ...(compares ? [COMPARE] : []),
      `console.log('${FINISHED}')`,
    ]),
    hasWorkers ? `${syntax.isMain} ? main() : mode.worker(workerStage)` : 'main()',
  ].join('\n\n')
  return `${[
    [...plan.heading.map(comment), ...IMPORTS.filter(([use]) => use.test(driver)).map(([, line]) => line)].join('\n'),
    `const WORKERS = ${plan.workers}\nconst CALLS = ${plan.iterations}`,
    loadFunction(plan),
    driver,
  ].join('\n\n')}\n`
}

export function loadFunction({ workload }: ScriptPlan): string {
  // Indenting would change a template literal that spans lines.
  return `async function load() {\n${workload.includes('`') ? workload : indent(workload)}\n}`
}

/** The members that a mode's function reads from its parameter, which a bundler may have renamed. */
function membersUsed(source: string): Set<string> {
  const parameter = /\((\w+)\)/.exec(source)?.[1]
  return new Set(source.match(new RegExp(`(?<=\\b${parameter}\\.)\\w+`, 'g')))
}

function stageText(name: string, stage: Record<string, string | null>, source: string): string | null {
  const used = membersUsed(source)
  const members = Object.entries(stage).flatMap(([member, text]) => (used.has(member) ? [text] : []))
  return members.includes(null)
    ? null
    : block(
        `const ${name} = {`,
        members.map((text) => `${text},`),
      )
}

const WATCH_BINARIES = `const loaded = new Set()
const { dlopen } = process
process.dlopen = (module, file, ...flags) => {
  dlopen(module, file, ...flags)
  loaded.add(require('node:path').basename(file))
}`

const COMPARE = `for (const [id, values] of seen) assert.deepStrictEqual(values, await call(await load(), id), '${WRONG_VALUES}')`

/** It returns something truthy, as the cell's `call` does when nothing threw. */
function callFunction({ takesContext, mode, outcome, binaries }: ScriptPlan, compares: boolean): string {
  const { interrupts } = MODES[mode]
  const call = `await workload(${takesContext ? `context(worker, ${interrupts ? 'count % CALLS' : 'count'})` : ''})`
  const calls = block(`for (let count = 0; count < ${interrupts ? 'calls' : 'CALLS'}; count++) {`, [
    compares ? `values.push(${call})` : call,
    ...(outcome === 'wrong-layer'
      ? [`for (const name of ${JSON.stringify(binaries)}) assert(loaded.has(name), \`${FELL_BACK} \${name}\`)`]
      : []),
    ...(interrupts ? ['if (count === 0) afterFirstCall?.()'] : []),
    'await new Promise(setImmediate)',
  ])
  return block(
    `async function call(workload, worker${interrupts ? ', calls = CALLS, afterFirstCall' : ''}) {`,
    compares ? ['const values = []', calls, 'return values'] : [calls, 'return true'],
  )
}

/** A line break in a package's text must not end the comment. */
export function comment(text: string): string {
  return `// ${text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')}`
}
