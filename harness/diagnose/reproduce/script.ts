// Assembles a CommonJS script that needs nothing but Node, from a mode's own functions and the templates.
import { loadAndCall, MODE_CODE } from '../../cell/modes/index.js'
import { BURST_MS, HAMMER_CPU_MS } from '../../cell/pressure/hammer.js'
import { OVERLAP_ROUNDS } from '../../cell/pressure/overlap.js'
import { createRealm } from '../../cell/realm.js'
import { repeatable } from '../../cell/repeatable.js'
import { MAX_DELAY_MS } from '../../cell/stage/delay.js'
import { LEAK_PER_WORKER, WARM_UP_WORKERS } from '../../model/growth.js'
import { MODES, type ModeName, type WorkloadMode } from '../../model/modes.js'
import type { Outcome } from '../../model/outcome.js'
import type { SweepFault } from '../../model/sweep.js'
import { type Declarations, readTemplate, usedBy } from './templates.js'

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
  /** For `wrong-result`: the parts of the values that are not to be compared. */
  varying?: string[]
}

/** The faults that show as an uncaught error, which the script reports in a line of JSON. */
export const THROWN: Outcome[] = ['failed', 'wrong-result', 'wrong-layer', 'leaked']

/** The steps whose names in the templates differ from those on the stage. */
const MAIN_STEPS = { startThread: 'start' }
const WORKER_STEPS = { load: 'loadThenWait', call: 'callInWorker', callAgain: 'callInWorker', interrupt: 'planStop' }

/** Null if the mode takes a step that plain Node lacks. */
export function reproductionScript(plan: ScriptPlan): string | null {
  const { main, worker = loadAndCall } = MODE_CODE[plan.mode as WorkloadMode]
  const { workers } = MODES[plan.mode]
  const work = workers === 'main' ? null : withSteps('work', worker, WORKER_STEPS)
  const own = withSteps('main', main, MAIN_STEPS)
  const all = declarations(plan, {
    processes: workers !== 'main' && workers !== 'threads',
    'own-stop': work?.steps.includes('planStop') ?? false,
    values: plan.outcome === 'wrong-result',
  })
  if ([...own.steps, ...(work?.steps ?? [])].some((step) => step !== 'load' && !(step in all))) return null
  if (work !== null) return assemble(plan, { main: own.text, work: work.text, ...all })
  return assemble(plan, {
    main: own.text,
    ...all,
    run: all.run?.replace(/\(?isMain \? (.+) : work\(\)\)?/, '$1') ?? '',
  })
}

/** Without a `stop`, the fault struck while the sweep's workers only ran in turn. */
export function sweepScript(plan: ScriptPlan, stop: SweepFault | undefined): string | null {
  if (stop === undefined) return reproductionScript({ ...plan, mode: 'sequential' })
  const STOPS_IN_CALLS = stop.condition === 'call-in-flight'
  if (stop.stops.by !== 'terminate') return STOPS_IN_CALLS ? reproductionScript({ ...plan, mode: 'exit-busy' }) : null
  // A binary's initialisation is over within a millisecond or two, and a stop there is easily hit.
  const isInInit = stop.stops.sites.every((site) => site.startsWith('init '))
  const limits = isInInit ? { ROUNDS: 30, SECONDS: 3, LONGEST_MS: 2 } : { ROUNDS: 200, SECONDS: 8, LONGEST_MS: 20 }
  const all = { ...constants({ STOPS_IN_CALLS, ...limits }), ...readTemplate('sweep'), ...declarations(plan, {}) }
  return assemble(plan, all)
}

/** `templates` says which of them replace some of the ordinary steps. */
function declarations(plan: ScriptPlan, templates: Record<string, boolean>): Declarations {
  const { workers: WORKERS, iterations: CALLS, seed: SEED, trial: TRIAL, binaries: BINARIES } = plan
  const wanted = {
    steps: true,
    'no-inputs': !plan.takesContext,
    fallback: plan.outcome === 'wrong-layer',
    ...templates,
  }
  return Object.assign(
    constants({ WORKERS, CALLS, SEED, TRIAL, BINARIES, MAX_DELAY_MS, OVERLAP_ROUNDS, BURST_MS }),
    constants({ VARYING: plan.varying ?? [] }),
    // A plain call costs more than a cell's, so the script gets more time.
    constants({ CPU_MS: 3 * HAMMER_CPU_MS, WARM_UP_WORKERS, MEASURED_WORKERS: 20, LEAK_PER_WORKER }),
    ...Object.entries(wanted).flatMap(([name, isWanted]) => (isWanted ? [readTemplate(name)] : [])),
    // The bundler may have renamed them.
    ...Object.entries({ createRealm, repeatable }).map(([name, code]) => ({
      [name]: String(code).replace(code.name, name),
    })),
  )
}

const constants = (values: object): Declarations =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, `const ${name} = ${JSON.stringify(value)}`]))

/** A mode's function under this name, with `stage.step` as `step`. */
function withSteps(name: string, code: unknown, renamed: Declarations): { text: string; steps: string[] } {
  const [, stage, body = '', margin] = /\((\w+)\)(.*?( *)\}?)$/s.exec(String(code)) ?? []
  const steps: string[] = []
  const plain = body.replace(new RegExp(`\\b${stage}\\.(\\w+)`, 'g'), (_, member: string) => {
    steps.push(renamed[member] ?? member)
    return renamed[member] ?? member
  })
  return { text: `async function ${name}()${plain.replaceAll(`\n${margin}`, '\n').replace(/;$/gm, '')}`, steps }
}

function assemble({ heading, outcome, workload }: ScriptPlan, all: Declarations): string {
  const start = `${[...THROWN, 'exited'].includes(outcome) ? "process.on('uncaughtExceptionMonitor', reportError)\n" : ''}run()`
  const used = usedBy(start, all)
  const imports = used.filter((text) => text.startsWith('const {')).sort()
  const settings = used.filter((text) => /^const [A-Z_]+ /.test(text))
  const steps = used.filter((text) => !imports.includes(text) && !settings.includes(text))
  // Indenting would change a template literal that spans lines.
  const load = `async function load() {\n${workload.includes('`') ? workload : workload.replace(/^(?=.)/gm, '  ')}\n}`
  // A line break in a package's text must not end the comment.
  const comment = heading.map((text) => `// ${text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ')}`)
  return `${[[...comment, ...imports].join('\n'), settings.join('\n'), load, ...steps, start].join('\n\n')}\n`
}
