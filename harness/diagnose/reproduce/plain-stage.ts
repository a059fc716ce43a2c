// The stages that a standalone script gives a mode: the members of `MainStage` and `WorkerStage`, as text that needs
// nothing but Node. They report nothing. A failure just ends the script, as it would a user's program.
import type { MainStage, WorkerStage } from '../../cell/modes/mode.js'
import { createRealm } from '../../cell/realm.js'
import { repeatable } from '../../cell/repeatable.js'
import { callAtOnce, callCollecting, callInTightLoop, NEEDS_WORKER, WEIGH_GROWTH } from './plain-pressure.js'
import type { WorkerSyntax } from './workers.js'

/** Printed when the mode got to its end. */
export const FINISHED = 'Reached the end of main().'

export interface StageOptions {
  syntax: WorkerSyntax
  /** Whether workers send their values to the main thread, which keeps them in `seen`. */
  compares: boolean
  /** Whether workers interrupt themselves. */
  stopsItself: boolean
  takesContext: boolean
  /** The text that calls `workload`, for the iteration `count` of `worker`. */
  call: string
}

/** Each member as it stands in an object literal. A mode that uses one that is null gets no script. */
export type PlainStage<Stage> = Record<keyof Stage, string | null>

export function plainMainStage({ syntax, compares, call, stopsItself }: StageOptions): PlainStage<MainStage> {
  const start = [
    `const worker = Object.assign(${syntax.create}, { id })`,
    ...syntax.watch,
    ...(compares ? ["worker.on('message', (message) => message?.returned && seen.push([id, message.returned]))"] : []),
    ...(stopsItself
      ? [
          '// Only an error from before the planned stop is a fault.',
          'let planned = false',
          "worker.on('message', (message) => (planned ||= message === 'stopping'))",
          "worker.on('error', (error) => worker.on('exit', () => { if (!planned) throw error }))",
        ]
      : []),
    'return worker',
  ]
  return {
    ids: 'ids: [...Array(WORKERS).keys()]',
    load: 'load',
    loadAfresh: block('loadAfresh() {', [
      "for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]",
      'return load()',
    ]),
    loadInRealm: block('loadInRealm() {', [
      String(createRealm),
      '// As Jest does, turn imports into `require`, which stays inside the realm.',
      "const source = String(load).replaceAll('await import(', '((name) => ({ default: require(name), ...require(name) }))(')",
      `return ${createRealm.name}().evaluate(__filename, 'module.exports = ' + source)()`,
    ]),
    call: 'call',
    callAtOnce: callAtOnce({ call, compares }),
    callCollecting: callCollecting({ call, compares }),
    needsWorker: NEEDS_WORKER,
    startAgain: block('startAgain(id) {', ['id %= WORKERS', ...start]),
    weighGrowth: WEIGH_GROWTH,
    inTurn: block('async inTurn(act) {', ['for (let id = 0; id < WORKERS; id++) await act(id)']),
    start: block('start(id) {', start),
    startThread: block('startThread(id) {', start),
    runTogether: block('async runTogether(workers) {', [
      "await Promise.all(workers.map((worker) => heard(worker, 'loaded')))",
      `for (const worker of workers) worker.${syntax.send}('go')`,
      `await Promise.all(workers.map((worker) => new Promise((done) => worker.on('${syntax.end}', done))))`,
    ]),
    runThenTerminate: block('async runThenTerminate(workers) {', [
      "await Promise.all(workers.map((worker) => heard(worker, 'loaded')))",
      `for (const worker of workers) worker.${syntax.send}('go')`,
      "await Promise.all(workers.map((worker) => heard(worker, 'idle').then(() => worker.terminate())))",
    ]),
    giveTurn: block('async giveTurn(worker) {', [`worker.${syntax.send}('go')`, "await heard(worker, 'called')"]),
    dismiss: block('async dismiss(worker) {', [`worker.${syntax.send}('end')`, `await once(worker, '${syntax.end}')`]),
    interrupt: block('async interrupt(workers, stop) {', [
      "await Promise.all(workers.map((worker) => heard(worker, 'busy')))",
      'await sleep(delay(workers[0].id))',
      'await stop()',
    ]),
    exit: block('exit() {', [`console.log('${FINISHED}')`, 'process.exit(0)']),
    sweep: null,
    idsOf: null,
    forker: null,
  }
}

export function plainWorkerStage(options: StageOptions): PlainStage<WorkerStage> {
  const { syntax, compares, call, stopsItself, takesContext } = options
  const forRepeats = takesContext ? [String(repeatable), `workload = ${repeatable.name}(workload, context)`] : []
  const { id, port, send } = syntax
  const calls = `call(workload, ${id})`
  const afterFirstCall = stopsItself ? `setTimeout(this.stop, delay(${id}))` : `${port}.${send}('busy')`
  const makeCalls = compares
    ? `async (workload) => ${port}.${send}({ returned: await ${calls} })`
    : `(workload) => ${calls}`
  return {
    load: block('async load() {', [
      'const workload = await load()',
      `${port}.${send}('loaded')`,
      `await once(${port}, 'message')`,
      'return workload',
    ]),
    callThenWait: block('async callThenWait(workload) {', [
      compares ? `${port}.${send}({ returned: await ${calls} })` : `await ${calls}`,
      `${port}.on('message', () => {}).${send}('idle')`,
    ]),
    call: `call: ${makeCalls}`,
    callAgain: `callAgain: ${makeCalls}`,
    callInTightLoop: callInTightLoop({ call, compares }),
    callInTurns: block('async callInTurns(workload) {', [
      ...forRepeats,
      block("for (let order = 'go'; order === 'go'; ) {", [
        compares ? `${port}.${send}({ returned: await ${calls} })` : `await ${calls}`,
        `${port}.${send}('called')`,
        `order = (await once(${port}, 'message'))[0]`,
      ]),
    ]),
    callUntilStopped: block('callUntilStopped(workload) {', [
      ...forRepeats,
      `return call(workload, ${id}, Infinity, () => ${afterFirstCall})`,
    ]),
    runFollowed: null,
    keepListening: `keepListening: () => ${port}.on('message', () => {})`,
    interrupt: block('interrupt(stop) {', [block('this.stop = () => {', [`${port}.${send}('stopping')`, 'stop()'])]),
    plannedError: "plannedError: new Error('Thrown on purpose')",
  }
}

/** Resolves when a worker sends a word. */
export const HEARD_FUNCTION =
  "const heard = (worker, word) => new Promise((done) => worker.on('message', (message) => message === word && done()))"

export function block(head: string, lines: string[]): string {
  return `${head}\n${indent(lines.join('\n'))}\n}`
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, '  ')
}
