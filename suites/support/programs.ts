import { TestRunner } from 'vitest'
import { findProgram } from '../../harness/host/programs.js'

/** The path of the first of these programs on PATH. If there is none, the running test is skipped, which CI forbids. */
export function needProgram(...names) {
  const path = names.map(findProgram).find(Boolean)
  TestRunner.getCurrentTest().context.skip(!path, `${names[0]} is not installed`)
  return path
}
