// Tells from a file's source whether it is a workload, a file of tests or a script. Nothing in it is run.

import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { orElse } from '../../host/or-else.js'
import type { FileKind } from '../../model/workload.js'
import { shellWord } from '../../reporters/text/shell.js'
import { shownPath } from './files.js'
import { type Outline, outlineOf, outlineWithOwnImports } from './outline.js'

type Refusal = { refusal: string }

/** Runners whose tests run only under their own command, by the module that a test file imports. */
const OTHER_RUNNERS: Record<string, { name: string; command: string }> = {
  vitest: { name: 'Vitest', command: 'vitest run' },
  '@jest/globals': { name: 'Jest', command: 'jest' },
  ava: { name: 'AVA', command: 'ava' },
  tap: { name: 'tap', command: 'tap' },
  tape: { name: 'tape', command: 'tape' },
  uvu: { name: 'uvu', command: 'node' },
}
const DECLARES_TESTS = ['describe', 'it', 'context', 'specify', 'suite', 'test']
const NOT_IN_MOCHA = ['jest', 'vi', 'beforeAll', 'afterAll']
const GLOBALS = [...DECLARES_TESTS, ...NOT_IN_MOCHA, 'expect']

/** Whatever is in doubt is a workload, which fails if it exports no function. A script would pass by doing nothing. */
export async function kindOfFile(file: string): Promise<FileKind | Refusal> {
  if (!/\.[cm]?[jt]sx?$/.test(file)) return 'workload'
  const source = readFileSync(file, 'utf8')
  // Most workloads are known without starting a parser.
  if (/^(export default|module\.exports =)/m.test(source) && !/\b(describe|it|suite|test)\b/.test(source))
    return 'workload'
  const own = await outlineOf(file, source, GLOBALS)
  if (own === null || own.exportsMain) return 'workload'
  const runner = runnerOf(file, own)
  if (runner !== null) return runner
  if (own.exports) return 'workload'
  const whole = await outlineWithOwnImports(file, GLOBALS)
  return (whole && runnerOf(file, whole)) ?? (own.isProgram ? asScript(file, own) : 'workload')
}

function runnerOf(file: string, { imports, globals, code }: Outline): FileKind | Refusal | null {
  const other = Object.entries(OTHER_RUNNERS).find(([name]) => imports.includes(name))?.[1]
  if (other) return useExec(file, `is a ${other.name} test file, which only ${other.name} can run`, other.command)
  const declaresTests = DECLARES_TESTS.some((name) => globals.includes(name))
  if (!declaresTests && imports.includes('node:test')) return 'node:test'
  if (!declaresTests && !imports.includes('mocha')) return null
  const hasJestMatchers = globals.includes('expect') && /\)\.(not\.)?to[A-Z]\w*\(/.test(code)
  if (hasJestMatchers || NOT_IN_MOCHA.some((name) => globals.includes(name))) {
    const isVitest = globals.includes('vi') || (canResolve('vitest', file) && !canResolve('jest', file))
    const [name, command] = isVitest ? ['Vitest', 'vitest run'] : ['Jest', 'jest']
    return useExec(file, `looks like a ${name} test file, which only ${name} can run`, command)
  }
  if (canResolve('mocha', file)) return 'mocha'
  const problem = 'declares tests, but Mocha is not installed there. Install it, unless they are for Jest or Vitest'
  return useExec(file, problem, canResolve('vitest', file) ? 'vitest run' : 'jest')
}

function asScript(file: string, { code }: Outline): FileKind | Refusal {
  const guard = (/\.[cm]?tsx?$/.test(file) ? /import\.meta\.main|require\.main/ : /import\.meta\.main/).exec(code)
  if (guard === null) return 'script'
  return useExec(file, `asks ${guard[0]} whether to run, which a worker cannot make true. Remove that test`, 'node')
}

function useExec(file: string, problem: string, command: string): Refusal {
  return {
    refusal:
      `${shownPath(file)} ${problem}. To watch it under its own runner: isomatrix exec -- ${command} ${shellWord(shownPath(file))}\n` +
      'To run it once for each backend, add that command to "commands" in the config.',
  }
}

function canResolve(name: string, from: string): boolean {
  return orElse('', () => createRequire(from).resolve(`${name}/package.json`)) !== ''
}
