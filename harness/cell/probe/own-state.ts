// Gives each iteration its own evaluation of the workload and its own folder, so that calls share only the packages.
import type { WorkloadContext } from '../../model/workload.js'
import type { Call } from './hooks.js'
import { note, originOf } from './state.js'

const { mkdirSync } = process.getBuiltinModule('node:fs')

async function evaluateAgain(file: string, count: number): Promise<unknown> {
  const load = process.getBuiltinModule('node:module').createRequire(file)
  const cached = load.cache[file]
  if (!cached || process.getBuiltinModule('node:util').types.isModuleNamespaceObject(cached.exports))
    return import(`${process.getBuiltinModule('node:url').pathToFileURL(file).href}?${count}`)
  for (const path of Object.keys(load.cache))
    if (originOf(path) === 'own' && !path.endsWith('.node')) delete load.cache[path]
  return load(file)
}

function globals(): [string, unknown][] {
  const own = Object.keys(globalThis).map((key) => [key, Object.getOwnPropertyDescriptor(globalThis, key)?.value])
  return [
    ...own.map(([key, value]): [string, unknown] => [`globalThis.${key}`, value]),
    ...Object.entries(process.env).map(([key, value]): [string, unknown] => [`process.env.${key}`, value]),
  ]
}

let earlier = new Map<string, unknown>()

/** No evaluation has its own globals, so those that change from call to call are noted as files are. */
function noteGlobals({ worker, iteration }: WorkloadContext): void {
  const now = new Map(globals())
  for (const [name, value] of now)
    if (earlier.has(name) && !Object.is(earlier.get(name), value))
      note({ type: 'use', action: 'writes', name, scope: 'outside', hasPid: false, worker, iteration, place: null })
  earlier = now
}

export async function withOwnState(
  file: string,
  iterations: number,
  callOf: (exports: unknown) => Call,
): Promise<Call> {
  const copies: Call[] = []
  for (let count = 0; count < iterations; count++) copies.push(callOf(await evaluateAgain(file, count)))
  function callCopy(index: number, context: WorkloadContext): unknown {
    const tmpDir = `${context.tmpDir}/copy-${index}`
    mkdirSync(tmpDir, { recursive: true })
    return copies[index]?.(Object.create(context, { tmpDir: { value: tmpDir } }))
  }
  return async (given) => {
    const context = given as WorkloadContext
    noteGlobals(context)
    const value = await callCopy(context.iteration, context)
    // A workload may set itself up in its first iteration.
    if (context.iteration === 0) for (let index = 1; index < iterations; index++) await callCopy(index, context)
    return value
  }
}
