import { report } from './channel.js'

/**
 * `assert.deepStrictEqual` compares prototypes, so in a `vm` context it refuses every object that any binary makes.
 * When the workload itself asserts so, that says nothing about the package. This skips the cell, and says whether it did.
 */
export function skipIfOwnAssertion(error: unknown): boolean {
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
