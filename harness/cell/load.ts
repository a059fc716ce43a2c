import { describeError, report } from './channel.js'
import { openHandles } from './handles.js'
import { probe } from './probe/hooks.js'
import type { CellSpec, TestFileSpec } from './protocol.js'
import { redirectPackages } from './redirect.js'

const Module = process.getBuiltinModule('node:module')

export interface LoadedWorkload {
  call: (...parameters: unknown[]) => unknown
  layer: (() => unknown) | null
  compare: boolean | null
  /** The thread's open handles before it was loaded, which are the harness's. */
  handlesBefore: string[]
  /** Says whether an error from a call is no fault, in which case it has reported why the cell is skipped. */
  excuse?: (error: unknown) => boolean
}

/** Gives a file's exports, in place of Node's loader. */
export type Evaluate = (file: string) => unknown

/** Loads the workload, or returns null. It then reports the error, unless `excuse` returns true for it. */
export async function loadWorkload(
  spec: CellSpec,
  file = spec.file,
  excuse?: (error: unknown) => boolean,
  evaluate?: Evaluate,
): Promise<LoadedWorkload | null> {
  const handlesBefore = openHandles()
  report({ type: 'loading' })
  try {
    probe()?.loading()
    if (spec.sourceMaps) process.setSourceMapsEnabled(true)
    if (spec.resolveFrom) redirectPackages(spec.resolveFrom)
    const [exports] = await (spec.testFile && file === spec.file
      ? wrapTestFile(spec, spec.testFile)
      : evaluate
        ? [evaluate(file)]
        : importModule(file, needsImport(spec, file)))
    const { tolerance, ...workload } = readExports(exports)
    const wrapped = probe()?.wrap(workload.call, file, spec.iterations, (other) => readExports(other).call)
    if (wrapped) workload.call = await wrapped
    report({ type: 'loaded', compare: workload.compare, tolerance, hasLayer: workload.layer !== null })
    // A test file may be evaluated only in the call.
    return { ...workload, handlesBefore, ...(spec.testFile && { excuse: (error) => skipsAwait(spec, causeOf(error)) }) }
  } catch (error) {
    if (excuse?.(error) || skipsAwait(spec, error)) return null
    report({ type: 'error', source: 'load', error: describeError(error) })
    return null
  }
}

/** To be evaluated again, the workload's imports have been turned into `require`, which cannot wait. */
function skipsAwait(spec: CellSpec, error: unknown): boolean {
  if (!spec.traits.reevaluates || Object(error).code !== 'ERR_REQUIRE_ASYNC_MODULE') return false
  report({ type: 'skipped', reason: 'An ES module with a top-level await cannot be evaluated again.' })
  return true
}

/** What a failed test threw. */
export const causeOf = (error: unknown): unknown => Object(error).cause ?? error

/** The adapters are a file of their own, so that other cells do not pay for them. */
async function wrapTestFile(spec: CellSpec, testFile: TestFileSpec): Promise<[unknown]> {
  const { workloadOf } = require(`${__dirname}/test-file.cjs`) as typeof import('./test-files/workload.js')
  // A sweep picks the places of its stops itself.
  const stopsAtRandom = spec.traits.interrupts && !spec.traits.sweeps
  const interruptionSeed = stopsAtRandom ? `${spec.seed} ${spec.trial}` : null
  return [await workloadOf({ ...testFile, file: spec.file }, interruptionSeed)]
}

/** Whether `import` goes through hooks on a thread of their own, as with `--loader` or `module.register()`. */
export function hasHooksThread(): boolean {
  return Object(process).moduleLoadList.includes('NativeModule internal/modules/esm/hooks')
}

/** `require` can load most ES modules too, but their imports would miss the hooks. */
export function needsImport(spec: CellSpec, file: string): boolean {
  return file.endsWith('.mjs') || (file.endsWith('.js') && !spec.traits.reevaluates && hasHooksThread())
}

/** CommonJS goes through `require`, which spares the cell the ES module loader. The exports come in an array, since a promise would call an export named `then`. */
async function importModule(file: string, byImport: boolean): Promise<[unknown]> {
  if (!byImport) {
    try {
      return [Module.createRequire(file)(file)]
    } catch (error) {
      const { code } = Object(error)
      if (file.endsWith('.cjs') || (code !== 'ERR_REQUIRE_ASYNC_MODULE' && code !== 'ERR_REQUIRE_ESM')) throw error
    }
  }
  return [await import(process.getBuiltinModule('node:url').pathToFileURL(file).href)]
}

function readExports(exports: unknown): Omit<LoadedWorkload, 'handlesBefore'> & { tolerance: number | null } {
  const outer = Object(exports)
  const holders = [outer, Object(outer.default), Object(outer.default?.default)]
  const named = (name: string): unknown => holders.find((holder) => holder[name] !== undefined)?.[name] ?? null
  const call = holders.find((holder) => typeof holder === 'function')
  const [layer, compare, tolerance] = [named('layer'), named('compare'), named('tolerance')]
  if (!call)
    throw new TypeError(
      'The workload exports no function. Write `export default (ctx) => …` or `module.exports = (ctx) => …`. A file is run as a plain script only if it exports nothing, calls something, and uses every function that it declares.',
    )
  if (layer !== null && typeof layer !== 'function') throw new TypeError('The export `layer` must be a function.')
  if (compare !== null && typeof compare !== 'boolean')
    throw new TypeError('The export `compare` must be true or false.')
  if (tolerance !== null && !(typeof tolerance === 'number' && tolerance >= 0 && Number.isFinite(tolerance))) {
    throw new TypeError('The export `tolerance` must be a finite number, 0 or more.')
  }
  return { call, layer: layer as LoadedWorkload['layer'], compare, tolerance }
}
