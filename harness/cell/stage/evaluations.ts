// Evaluates the workload's JavaScript more than once in a thread, over binaries that stay loaded.
import { binaryLoads, loadedBinaries } from '../binaries.js'
import { describeError, report } from '../channel.js'
import { saveGlobals } from '../globals.js'
import { causeOf, type Evaluate, type LoadedWorkload, loadWorkload } from '../load.js'
import type { CellSpec } from '../protocol.js'
import { createRealm } from '../realm.js'

export interface Evaluations {
  next(): Promise<LoadedWorkload | null>
  nextInRealm(): Promise<LoadedWorkload | null>
  /** For the end of the mode. If no later evaluation reached the code that loads a binary, it tested nothing. */
  skipIfBinariesWereNotAskedForAgain(): void
}

export function createEvaluations(spec: CellSpec): Evaluations {
  let loadAgain: (() => Promise<LoadedWorkload | null>) | undefined
  let binaryUses: (() => number) | undefined
  function next(evaluate?: Evaluate): Promise<LoadedWorkload | null> {
    if (!loadAgain) {
      loadAgain = reloader(spec, evaluate)
      return loadWorkload(spec, spec.file, undefined, evaluate)
    }
    binaryUses ??= countBinaryUses()
    return loadAgain()
  }
  return {
    next: () => next(),
    async nextInRealm() {
      if (spec.testFile) {
        report({ type: 'skipped', reason: 'A test file cannot be evaluated in a vm context. Use a workload.' })
        return null
      }
      const workload = await next((file) => createRealm().evaluate(file))
      return workload && { ...workload, excuse: skipIfOwnAssertion }
    },
    skipIfBinariesWereNotAskedForAgain() {
      if (loadedBinaries.length === 0 || binaryUses?.() !== 0) return
      const reason =
        'The code that loads the binary ran only once: it is an ES module, which Node cannot evaluate again, or it keeps the binary in a global.'
      report({ type: 'skipped', reason })
    },
  }
}

/**
 * Returns a function that evaluates the workload again. Earlier evaluations may still be using their globals, so those
 * stay until an evaluation fails. It is then tried once more without them, and so is every later one from the start.
 */
function reloader(spec: CellSpec, evaluate?: Evaluate): () => Promise<LoadedWorkload | null> {
  const globals = saveGlobals()
  // A test file may load its code only in the call, which cannot be tried again. Its earlier runs have ended.
  let needsFreshGlobals = spec.testFile !== undefined
  return async function loadAgain(): Promise<LoadedWorkload | null> {
    for (const file of Object.keys(require.cache)) if (!file.endsWith('.node')) delete require.cache[file]
    if (needsFreshGlobals) globals.restore()
    let retry = false
    const excuse = (error: unknown): boolean => {
      retry = !needsFreshGlobals && globals.restore()
      if (retry) return true
      if (!globals.explains(error)) return false
      const reason = `The first evaluation changed a global for good (${describeError(error).message}), and this mode has only one set of globals.`
      report({ type: 'skipped', reason })
      return true
    }
    const workload = await loadWorkload(spec, spec.file, excuse, evaluate)
    needsFreshGlobals ||= retry
    if (workload && spec.testFile) return { ...workload, excuse: (error) => excuse(causeOf(error)) }
    return retry ? loadAgain() : workload
  }
}

/** Counts how often, from now on, a wrapper asks for a binary. */
function countBinaryUses(): () => number {
  const loadsBefore = binaryLoads
  let uses = 0
  for (const [file, cached] of Object.entries(require.cache)) {
    if (!cached || !file.endsWith('.node')) continue
    const { exports } = cached
    Object.defineProperty(cached, 'exports', {
      get(): unknown {
        uses++
        return exports
      },
    })
  }
  return () => uses + binaryLoads - loadsBefore
}

/**
 * `assert.deepStrictEqual` compares prototypes, so in a `vm` context it refuses every object that any binary makes.
 * When the workload itself asserts so, that says nothing about the package. This skips the cell, and says whether it did.
 */
function skipIfOwnAssertion(error: unknown): boolean {
  const { operator, actual, expected, stack } = Object(error)
  const thrower = /^\s+at .*/m.exec(String(stack))?.[0] ?? ''
  if (operator !== 'deepStrictEqual' || thrower.includes('node_modules') || !areEqualAsClones(actual, expected))
    return false
  const reason =
    "The workload's assert.deepStrictEqual compares prototypes, which differ in a vm context. Return the value instead."
  report({ type: 'skipped', reason })
  return true
}

function areEqualAsClones(one: unknown, other: unknown): boolean {
  try {
    return process.getBuiltinModule('node:util').isDeepStrictEqual(structuredClone(one), structuredClone(other))
  } catch {
    return false
  }
}
